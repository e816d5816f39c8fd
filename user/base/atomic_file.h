/* A file that is written piece by piece, and takes the old one's place only once it is whole. */
#pragma once

#include "base/error.h"

#include <stdio.h>

struct draft {
	FILE *stream;
	const char *path;
	char *temporary; /* NULL when writing in place: to a device, a pipe or a link */
	int lock;	 /* on the temporary file, if there is one */
};

/* "-" is standard output. */
int draft_open(struct draft *draft, const char *path, struct error *err);
int draft_commit(struct draft *draft, struct error *err);
/* Does nothing after a commit. */
void draft_discard(struct draft *draft);

/* A draft of one piece. */
int file_replace(const char *path, const void *bytes, size_t length, struct error *err);
