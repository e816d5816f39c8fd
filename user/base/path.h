/* Paths. Each function that returns `char *` returns a new string. */
#pragma once

#include "base/vec.h"

/* `name` relative to the absolute `directory`, with ".", ".." and doubled slashes normalized. */
char *path_join(const char *directory, const char *name);
/* As path_join, from the current directory. */
char *path_absolute(const char *name);
/* Resolves the symlinks of an absolute path, as far as the path exists. */
char *path_resolve(const char *path);
/* NULL if the file is not a symlink. */
char *path_read_link(int directory, const char *name);
/* Whether `path` is `directory` or is under it. Both must be normalized, as by path_join. */
bool path_is_under(const char *path, const char *directory);
/*
 * Whether it is under one of `ignore`, or in a directory that by convention holds only a cache or a
 * JVM's counters. Directories that contain `home` are never taken for such.
 */
bool path_is_ignored(const char *path, const struct strings *ignore, const char *home);
/* False for the kernel's own files, devices and memory files. */
bool path_is_on_disk(const char *path);
const char *path_last(const char *path);
/* The file that a shell would run for `program`, or NULL. */
char *path_find_program(const char *program);
/* The file of that name in the directory of this program. */
char *path_beside_self(const char *name);
