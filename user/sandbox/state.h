/* The settings and the mounts of a sandbox. */
#pragma once

#include "base/error.h"
#include "base/vec.h"
#include "sandbox/disk_store.h"
#include "sandbox/hard_links.h"

#include <unistd.h>

/* The pointers must stay valid as long as the sandbox. */
struct sandbox_settings {
	const char *root;      /* a directory to use as /, or NULL for the machine's own */
	const char *directory; /* the working directory inside */
	/* Without root, only these, `directory` and /tmp are writable. */
	const struct strings *writable;
	const char *hidden; /* a directory that is to look empty, or NULL */
	uint64_t disk;	    /* bytes that a run may write */
	bool small_inodes;  /* the program may not cope with inode numbers of 64 bits */
};

/* One mount of the sandbox's root file system. */
struct layer {
	char *source, *point;
	bool writable; /* an overlay; see overlay.h */
	bool optional; /* a failure to mount it is not an error */
	bool indexed;  /* the overlay itself keeps hard links together */
	bool is_copy;  /* all its files are copied, and the overlay has nothing below them */
	/* What each run finds in the upper layer already, by the machine's paths; see copies.h. */
	struct strings copied_entries, copied_trees;
	struct hard_links *links;
};

/* An amount of files. */
struct extent {
	uint64_t entries, bytes;
};

/* The most that they take up, in whole pages. */
static inline uint64_t extent_size(struct extent extent)
{
	return extent.bytes + extent.entries * getpagesize();
}

struct sandbox {
	struct sandbox_settings settings;
	bool rootless;
	bool lacks_xattrs;	  /* the upper layers cannot hold the overlay's attributes */
	VEC(struct layer) layers; /* the root first */
	struct disk_store store;  /* holds the upper layers if a tmpfs cannot */
	struct strings foreign;	  /* writable, but of a user or group that the sandbox lacks */
	struct extent copied;	  /* for each run */
	/* Upper layers that one run has made, and that lie under those of all later runs. */
	enum {
		BASE_NONE,
		BASE_IN_MAKING,
		BASE_MADE
	} base;
	char *base_path;
	pid_t unreaped_init; /* the last run's init, which is reaped later */
};
