/* What a run left in its scratch directory. No process of it is alive, and no link is followed. */
#pragma once

#include "model/run_result.h"
#include "sandbox/sandbox.h"

/* Reads the plain file `name`; one that is missing counts as empty. */
void fs_diff_read_file(int directory, const char *name, size_t keep, struct artifact *out);
/* Adds each file that differs from the machine's own, except those under `ignore`. */
void fs_diff_collect(const struct sandbox *sandbox, int scratch, const struct strings *ignore,
		     struct run_result *out);
