/* Copies the files of a running sandbox out of it. */
#pragma once

#include "model/run_result.h"
#include "sandbox/sandbox.h"

/* Under the destination: the changed files that lie outside the working directory. */
#define EXTRACT_OUTSIDE "sysfault-outside"

/* Where a file of the sandbox goes. `directory` is the sandbox's working directory. */
char *extract_path(const char *directory, const char *destination, const char *name);
/* Fails unless the directory is empty or missing. */
int extract_check(const char *destination, struct error *err);
/*
 * Fills `destination` with the sandbox's working directory. `root` is the sandbox's, and `changed`
 * has the files that differ from the machine's. Returns 1 if it wrote only those, because the
 * whole directory is larger than what a run may write.
 */
int extract_files(const struct sandbox *sandbox, int root, const struct file_set *changed,
		  const char *destination, struct error *err);
