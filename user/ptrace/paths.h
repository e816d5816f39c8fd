/* The files that a stopped tracee's call names. */
#pragma once

#include "ptrace/tracee.h"

/* The path of the first file, as the program wrote it; or NULL. */
char *tracee_first_path(const struct tracee *tracee);
/*
 * The file that the argument names, as sysfault can reach it, with the symlinks resolved that the
 * call follows. NULL if its directory does not exist.
 */
char *tracee_real_path(const struct tracee *tracee, size_t arg);
/*
 * Sets a bit for each of the globs in `paths` that covers a file of the call: either as written, or
 * with symlinks resolved. `ignored_args` has a bit for each argument to leave out.
 */
uint64_t tracee_match_paths(const struct tracee *tracee, const struct strings *paths,
			    unsigned ignored_args);
