/* Paths as another process sees them, whatever its root directory and mounts are. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* The target of the symlink /proc/TID/LINK. NULL for an object with no path, such as a pipe. */
char *process_link_path(pid_t tid, const char *link);
/* As process_link_path, for a descriptor or AT_FDCWD. */
char *process_fd_path(pid_t tid, int fd);
/*
 * Resolves `path` with the directory `root` as "/". The last component need not exist, and is
 * followed if it is a symlink and `follow` is set. Returns NULL if the path cannot be resolved.
 */
char *path_resolve_in_root(int root, const char *path, bool follow);
/* Resolves an absolute path in the mount namespace of the process; or returns NULL. */
char *process_resolve_path(pid_t pid, const char *path);
