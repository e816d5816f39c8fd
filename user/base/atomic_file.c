#include "base/atomic_file.h"

#include "base/file.h"

#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_TRIES 100

/* Waits for any other writer of the file. Returns whether the file still has that name. */
static bool lock_file(int fd, const char *name)
{
	struct stat held, named;

	flock(fd, LOCK_EX);
	return fstat(fd, &held) == 0 && lstat(name, &named) == 0 && held.st_ino == named.st_ino;
}

/* The name is fixed, so the next writer removes the file that a killed writer left. */
static int create_temporary(const char *name)
{
	for (int tries = 0; tries < MAX_TRIES; tries++) {
		AUTO_FD int fd = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

		if (fd >= 0 && lock_file(fd, name))
			return TAKE_FD(fd);
		if (fd >= 0)
			continue;
		if (errno != EEXIST)
			return -1;
		fd = open(name, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
		/* A file that cannot be opened is a symlink, or was left by another user's run. */
		if ((fd < 0 ? errno != ENOENT : lock_file(fd, name)) && unlink(name) < 0)
			return -1;
	}
	errno = EBUSY;
	return -1;
}

static FILE *stream_on_copy(int fd)
{
	int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	FILE *stream = copy < 0 ? NULL : fdopen(copy, "w");

	if (!stream)
		fd_close(&copy);
	return stream;
}

int atomic_file_open(struct atomic_file *file, const char *path, struct error *err)
{
	AUTO_FREE char *temporary = xformat("%s.sysfault-new", path);
	struct stat old = { .st_mode = S_IFREG };

	*file = (struct atomic_file){ .path = path };
	if (strcmp(path, "-") == 0) {
		file->stream = stream_on_copy(STDOUT_FILENO);
	} else if (lstat(path, &old) < 0 && errno != ENOENT) {
		return error_sys(err, "cannot write %s", path);
	} else if (!S_ISREG(old.st_mode)) {
		/* A rename would put a plain file in the place of /dev/stdout, a pipe or a link. */
		file->stream = fopen(path, "we");
	} else if ((file->lock = create_temporary(temporary)) >= 0) {
		file->temporary = TAKE(temporary);
		file->stream = stream_on_copy(file->lock);
	}
	return file->stream ? 0 : error_sys(err, "cannot write %s", path);
}

static void release(struct atomic_file *file)
{
	if (file->temporary)
		fd_close(&file->lock);
	free(TAKE(file->temporary));
}

int atomic_file_commit(struct atomic_file *file, struct error *err)
{
	bool failed = ferror(file->stream);

	if (fclose(TAKE(file->stream)) != 0 || failed ||
	    (file->temporary && rename(file->temporary, file->path) < 0))
		return error_sys(err, "cannot write %s", file->path);
	release(file);
	return 0;
}

void atomic_file_discard(struct atomic_file *file)
{
	if (file->stream)
		fclose(TAKE(file->stream));
	if (file->temporary)
		unlink(file->temporary);
	release(file);
}

int file_replace(const char *path, const void *bytes, size_t length, struct error *err)
{
	AUTO(atomic_file_discard) struct atomic_file file = { 0 };

	if (atomic_file_open(&file, path, err) < 0)
		return -1;
	if (fwrite(bytes, 1, length, file.stream) < length)
		return error_sys(err, "cannot write %s", path);
	return atomic_file_commit(&file, err);
}
