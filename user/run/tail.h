/* Reads what growing files have gained. */
#pragma once

#include "base/map.h"
#include "base/text.h"

/* A zeroed one has read nothing. */
struct file_tail {
	struct map offsets; /* plus one, by the hash of the file's name */
};

/* Appends what is left of a regular file, but no more than its last `length` bytes. */
void read_end(int fd, size_t length, struct text *out);

/* Appends what the file has gained since it was last read. Without `out`, that is skipped. */
void tail_read(struct file_tail *tail, int dirfd, const char *name, struct text *out);
/* A string of at most a megabyte: the text's start and end, and `word` if it was between them. */
char *tail_abridge(const struct text *text, const char *word);
