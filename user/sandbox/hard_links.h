/* Finds the other names of a file. No file system lists them, so this searches, and remembers. */
#pragma once

#include "base/map.h"
#include "base/vec.h"

#include <sys/stat.h>

/* Starts zeroed. */
struct hard_links {
	struct map names; /* the struct strings of each file with several, by hard_links_key */
	char *searched;	  /* the directory that has been searched so far; or NULL */
	size_t visited;
};

uint64_t hard_links_key(const struct stat *info);
/*
 * Adds the file's names under `top`. The search begins in `start`, and widens until it has them
 * all. Returns false if it had to give up before.
 */
bool hard_links_find(struct hard_links *links, const char *top, const char *start,
		     const struct stat *info, struct strings *out);
void hard_links_free(struct hard_links *links);
