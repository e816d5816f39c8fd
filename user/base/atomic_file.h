/* A file that is written piece by piece, and takes the old one's place only once it is whole. */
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

/* A draft of one piece. */
int file_replace(const char *path, const void *bytes, size_t length, struct error *err);
