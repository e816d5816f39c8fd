/*
 * A directory on a disk for the upper layers of a sandbox. Without root, an overlay needs user
 * attributes there, which a tmpfs has only since Linux 6.6. It is removed even if sysfault is
 * killed.
 */
#pragma once

#include "base/error.h"
#include "base/vec.h"

#include <sys/types.h>

/* A zeroed one is not in use. */
struct disk_store {
	char *path;
	char *run; /* the directory of the latest run */
	unsigned runs;
	pid_t janitor;
};

/* Whether the directory can have user attributes. It may get one. */
bool takes_user_xattrs(int directory);
/* A directory that could hold a store and is under none of `avoided`; or NULL. */
char *disk_store_place(const struct strings *avoided);
int disk_store_open(struct disk_store *store, const char *place, struct error *err);
/* Replaces the directory of the last run by an empty one. */
int disk_store_next_run(struct disk_store *store, struct error *err);
/* The bytes that the files under a run's directory take up. */
uint64_t disk_store_usage(int run);
void disk_store_close(struct disk_store *store);
