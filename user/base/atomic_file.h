/* A file that is written incrementally, and replaces the old file only when it is complete. */
#pragma once

#include "base/error.h"

#include <stdio.h>

struct atomic_file {
	FILE *stream;
	const char *path;
	char *temporary; /* NULL when writing in place: to a device, a pipe or a link */
	int lock;	 /* on the temporary file, if there is one */
};

/* "-" is standard output. */
int atomic_file_open(struct atomic_file *file, const char *path, struct error *err);
int atomic_file_commit(struct atomic_file *file, struct error *err);
/* Does nothing after a commit. */
void atomic_file_discard(struct atomic_file *file);

/* Opens, writes and commits in one call. */
int file_replace(const char *path, const void *bytes, size_t length, struct error *err);
