/* The settings and the mounts of a sandbox. */
#pragma once

#include "base/error.h"
#include "base/vec.h"
#include <sys/types.h>

/* What it points to must last as long as the sandbox. */
struct sandbox_settings {
	const char *root;		/* a folder to use as /, or NULL for the machine's own */
	const char *directory;		/* the current one inside */
	const struct strings *writable; /* without root, only these, `folder` and /tmp are */
	const char *hidden;		/* a folder that is to look empty, or NULL */
	uint64_t disk;			/* bytes that a run may write */
};

/* One mount of the sandbox's view. */
struct layer {
	char *source, *point;
	bool writable; /* an overlay, whose changes are in the scratch folder "upper<index>" */
	bool optional; /* if it cannot be had, go on */
};

struct sandbox {
	struct sandbox_settings settings;
	bool rootless;
	VEC(struct layer) layers; /* the root first */
	pid_t unreaped_init;	  /* the last run's init, which need not be waited for at once */
};
