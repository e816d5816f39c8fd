/* Shell patterns for paths. A glob is absolute and normalized, and a backslash quotes in it. */
#pragma once

#include "abi.h"
#include "base/text.h"
#include "base/vec.h"

/* The glob that matches only this path, whatever characters it has. */
char *glob_quote(const char *path);
/* Where the first component with a wildcard starts, in a path as it was typed; or NULL. */
const char *glob_typed_tail(const char *typed);
/* `tail` under a `directory` whose name is no pattern. */
char *glob_join(const char *directory, const char *tail);
/* Replaces the glob with one that covers nothing under a directory: it then ends with "/.". */
void glob_make_exact(char **glob);
bool glob_is_exact(const char *glob);
/* Whether the glob matches the normalized path or, unless it is exact, a directory above it. */
bool glob_covers(const char *glob, const char *path);
bool any_glob_covers(const struct strings *globs, const char *path);

/*
 * Appends the components before the first wildcard to `directory`, without their quoting. Returns
 * the other components, which may be "".
 */
const char *glob_split(const char *glob, struct text *directory);
/* Compiles a tail for eBPF. If it is too long, returns false and leaves `out` matching nothing. */
bool glob_compile(const char *tail, struct sf_glob *out);
