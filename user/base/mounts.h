/* The mount table of a process. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

struct mount_entry {
	char *root;    /* the directory of its file system that is mounted */
	char *point;   /* the mount point */
	char *type;    /* "ext4", "cgroup2" */
	char *options; /* of the file system */
	bool read_only;
};

struct mounts {
	VEC(struct mount_entry)
	entries; /* in the kernel's order, so later mounts cover earlier ones */
};

/* This process's own. */
int mounts_read(struct mounts *out, struct error *err);
/* `process` is its directory in /proc. */
int mounts_read_of(const char *process, struct mounts *out, struct error *err);
void mounts_free(struct mounts *mounts);
