/* Paths in a directory that stands for another system's root, such as an unpacked image. */
#pragma once

/*
 * The file that `path` names for a process whose root is `root`, as a path of this machine that has
 * no symlink after `root`. It need not exist. NULL if the symlinks form a loop.
 */
char *root_path(const char *root, const char *path);
