/* File names. Each function that returns `char *` hands over a new string. */
#pragma once

#include <stdbool.h>

/* `name` as seen from the absolute `folder`, with ".", ".." and doubled slashes worked out. */
char *path_join(const char *directory, const char *name);
/* The same from the current folder. */
char *path_absolute(const char *name);
/* An absolute name with links followed, as far as it exists. */
char *path_resolve(const char *path);
/* NULL if it is no link. */
char *path_read_link(int directory, const char *name);
/* Whether `path` is `folder` or lies under it. Both are as path_join leaves them. */
bool path_is_under(const char *path, const char *directory);
const char *path_last(const char *path);
/* The file that a shell would run for `program`, or NULL. */
char *path_find_program(const char *program);
