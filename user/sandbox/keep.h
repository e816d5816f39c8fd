/* Saves the files that --keep names, out of a run's scratch directory. */
#pragma once

#include "sandbox/fs_diff.h"

#define KEEP_MAX_MIB 64 /* of one run */

/*
 * Replaces `destination` with the plain files that the run changed and that `diff.kept` covers.
 * Returns 1 if it left some out, because of the limit.
 */
int keep_files(struct fs_diff diff, const char *destination, struct error *err);
