/* Whole files and descriptors. */
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "base/vec.h"

#include <fcntl.h>

#define AUTO_FD AUTO(fd_close)
#define TAKE_FD(fd)                                                                                \
	({                                                                                         \
		int taken = (fd);                                                                  \
		(fd) = -1;                                                                         \
		taken;                                                                             \
	})

/* Closes a descriptor that is not negative and makes it -1. Leaves errno alone. */
void fd_close(int *fd);
/* Closes every descriptor from `first` up, except the `count` in `keep`. */
void fd_close_others(int first, const int *keep, size_t count);

/* These return -1 and set errno. */
/* Appends until the end of the file; fails with EFBIG once more than `limit` bytes came. */
int fd_read_all(int fd, size_t limit, struct text *out);
int fd_write_all(int fd, const void *bytes, size_t length);
/* Copies up to `length` bytes between two regular files. Moves the position of `to`. */
int fd_copy_range(int from, uint64_t offset, int to, uint64_t to_offset, uint64_t length);
/* For the small files of /proc and /sys. */
int file_read_at(int directory, const char *name, struct text *out);
int file_write_at(int directory, const char *name, const char *value);
/* The names in a directory, sorted, without "." and "..". */
int dir_list(int directory, const char *name, struct strings *out);

/* A user's text file: at most `limit` bytes of UTF-8, without the byte-order mark. */
int file_read_text(const char *path, size_t limit, struct text *out, struct error *err);
/* As mkdir -p. */
int dir_make(const char *path, struct error *err);
