/* What a run has left in its scratch directory. Its target is dead, and no link is followed. */
#pragma once

#include "model/run_result.h"
#include "sandbox/sandbox.h"

#define FS_DIFF_MAX_FILES 100000

struct fs_diff {
	const struct sandbox *sandbox;
	int scratch;
	int root; /* of the sandbox, which shows what renamed directories hold; -1 once it is gone
		   */
	const struct strings *ignore;
	/* An earlier result, which takes the place of the machine's files. It may be empty. */
	const struct file_set *base;
	const struct strings *kept; /* globs of files that count as ignored */
	/* If not 0: collect just those, with up to this much content in all. */
	size_t only_kept_bytes;
};

/* Reads the plain file `name`; one that is missing counts as empty. */
void fs_diff_read_file(int directory, const char *name, size_t keep, struct artifact *out);
/* Adds each file that differs from the machine's own, except the ignored ones. */
void fs_diff_collect(const struct fs_diff *diff, struct file_set *out);
