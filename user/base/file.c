#include "base/file.h"

#include <dirent.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

void fd_close(int *fd)
{
	int saved = errno;

	if (*fd >= 0)
		close(*fd);
	*fd = -1;
	errno = saved;
}

void fd_close_others(int first, const int *keep, size_t count)
{
	for (;;) {
		int next = -1;

		for (size_t i = 0; i < count; i++)
			if (keep[i] >= first && (next < 0 || keep[i] < next))
				next = keep[i];
		if (next < 0)
			break;
		if (next > first)
			close_range(first, next - 1, 0);
		first = next + 1;
	}
	closefrom(first);
}

int fd_read_all(int fd, size_t limit, struct text *out)
{
	char buffer[16384];

	for (size_t total = 0; total <= limit;) {
		ssize_t got = TEMP_FAILURE_RETRY(read(fd, buffer, sizeof(buffer)));

		if (got <= 0)
			return (int)got;
		text_append(out, buffer, got);
		total += got;
	}
	errno = EFBIG;
	return -1;
}

int fd_write_all(int fd, const void *bytes, size_t length)
{
	for (size_t done = 0; done < length;) {
		ssize_t put =
			TEMP_FAILURE_RETRY(write(fd, (const char *)bytes + done, length - done));

		if (put < 0)
			return -1;
		done += put;
	}
	return 0;
}

int fd_copy_range(int from, uint64_t offset, int to, uint64_t to_offset, uint64_t length)
{
	off_t position = (off_t)offset;

	if (lseek(to, (off_t)to_offset, SEEK_SET) < 0)
		return -1;
	for (ssize_t sent = 0; length; length -= sent)
		if ((sent = sendfile(to, from, &position, length)) <= 0)
			return (int)sent;
	return 0;
}

int file_read_at(int directory, const char *name, struct text *out)
{
	AUTO_FD int fd = openat(directory, name, O_RDONLY | O_CLOEXEC);

	return fd < 0 ? -1 : fd_read_all(fd, SIZE_MAX - 1, out);
}

int file_write_at(int directory, const char *name, const char *value)
{
	AUTO_FD int fd = openat(directory, name, O_WRONLY | O_CLOEXEC);

	return fd < 0 ? -1 : fd_write_all(fd, value, strlen(value));
}

int dir_list(int directory, const char *name, struct strings *out)
{
	struct dirent **entries = NULL;
	int count = scandirat(directory, name, &entries, NULL, alphasort);

	for (int i = 0; i < count; i++) {
		if (strcmp(entries[i]->d_name, ".") != 0 && strcmp(entries[i]->d_name, "..") != 0)
			strings_add(out, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	return count < 0 ? -1 : 0;
}

int file_read_text(const char *path, size_t limit, struct text *out, struct error *err)
{
	AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0 || fd_read_all(fd, limit, out) < 0) {
		if (errno == EFBIG)
			return error_code(err, EFBIG, "%s: larger than the limit of %zu MB", path,
					  limit >> 20);
		return error_sys(err, "%s", path);
	}
	if (strlen(text_string(out)) != out->length) {
		error_fill(err, EILSEQ, "%s: holds NUL bytes, so it is UTF-16 or not text", path);
		return error_hint(err, "save it as UTF-8");
	}
	if (after_prefix(text_string(out), "\xef\xbb\xbf"))
		text_consume(out, 3);
	return 0;
}

int dir_make(const char *path, struct error *err)
{
	if (!*path)
		return error_set(err, "the directory's name is empty");
	for (const char *end = path; *end;) {
		end = strchrnul(end + 1, '/');
		AUTO_FREE char *part = xstrndup(path, end - path);

		if (mkdir(part, 0777) < 0 && errno != EEXIST)
			return error_sys(err, "cannot make the directory %s", part);
	}
	return 0;
}
