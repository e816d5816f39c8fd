/* The settings and the mounts of a sandbox. */
#pragma once

#include "base/error.h"
#include "base/vec.h"
#include <sys/types.h>

/* The pointers must stay valid as long as the sandbox. */
struct sandbox_settings {
	const char *root;      /* a directory to use as /, or NULL for the machine's own */
	const char *directory; /* the working directory inside */
	/* Without root, only these, `directory` and /tmp are writable. */
	const struct strings *writable;
	const char *hidden; /* a directory that is to look empty, or NULL */
	uint64_t disk;	    /* bytes that a run may write */
};

/* One mount of the sandbox's root file system. */
struct layer {
	char *source, *point;
	bool writable; /* an overlay, whose changes are in the scratch directory "upper<index>" */
	bool optional; /* a failure to mount it is not an error */
};

struct sandbox {
	struct sandbox_settings settings;
	bool rootless;
	VEC(struct layer) layers; /* the root first */
	pid_t unreaped_init;	  /* the last run's init, which is reaped later */
};
