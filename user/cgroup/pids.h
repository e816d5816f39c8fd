/* Sorted lists of process or thread ids. */
#pragma once

#include "base/vec.h"

#include <stdbool.h>
#include <sys/types.h>

struct pids {
	VEC(pid_t) list; /* sorted */
	size_t unseen;	 /* outside our PID namespace */
};

/* Adds the numeric names in a directory such as /proc or /proc/PID/task. */
void pids_in_dir(const char *path, struct pids *out);
/*
 * Adds the processes in and below a cgroup, unsorted. Unless `inotify` is -1, adds watches to it
 * that fire when a process is moved there.
 */
void pids_in_cgroup(const char *path, int inotify, struct pids *out);
void pids_sort(struct pids *pids);
bool pids_have(const struct pids *pids, pid_t pid);
void pids_free(struct pids *pids);
