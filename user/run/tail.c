#include "run/tail.h"

#include "base/file.h"
#include "base/hash.h"

#include <sys/stat.h>
#include <unistd.h>

#define MAX_READ ((size_t)64 << 20)
#define MAX_KEPT ((size_t)1 << 20)

void read_end(int fd, size_t length, struct text *out)
{
	struct stat info;

	if (fstat(fd, &info) < 0 || !S_ISREG(info.st_mode))
		return;
	if (info.st_size - lseek(fd, 0, SEEK_CUR) > (off_t)length)
		lseek(fd, info.st_size - (off_t)length, SEEK_SET);
	fd_read_all(fd, length, out);
}

void tail_read(struct file_tail *tail, int dirfd, const char *name, struct text *out)
{
	AUTO_FD int fd = openat(dirfd, name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	uint64_t key = hash_string(HASH_START, name);
	off_t known = (off_t)(uintptr_t)map_get(&tail->offsets, key);
	struct stat info;

	if (fd < 0 || fstat(fd, &info) < 0 || !S_ISREG(info.st_mode))
		return;
	if (!out)
		lseek(fd, 0, SEEK_END);
	/* One that has shrunk was begun anew. */
	else if (known && known - 1 <= info.st_size)
		lseek(fd, known - 1, SEEK_SET);
	if (out && out->length && out->bytes[out->length - 1] != '\n' && !known)
		text_add(out, "\n");
	if (out && out->length < MAX_READ)
		fd_read_all(fd, MAX_READ, out);
	if (out)
		read_end(fd, MAX_KEPT / 2, out);
	map_put(&tail->offsets, key, (void *)(uintptr_t)(lseek(fd, 0, SEEK_CUR) + 1));
}

char *tail_abridge(const struct text *text, const char *word)
{
	AUTO(text_free) struct text kept = { 0 };
	size_t head = text->length > MAX_KEPT ? MAX_KEPT / 2 : text->length;

	text_append(&kept, text->bytes, head);
	if (head < text->length) {
		text_format(&kept, "\n%s\n",
			    memmem(text->bytes, text->length, word, strlen(word)) ? word : "");
		text_append(&kept, text->bytes + text->length - head, head);
	}
	for (size_t i = 0; i < kept.length; i++)
		if (!kept.bytes[i])
			kept.bytes[i] = ' ';
	return text_take(&kept);
}
