/* Finding, making and removing cgroups. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

struct cgroup {
	char *path; /* its folder; NULL in one that is not open */
	int fd;
};

/*
 * The folder of the cgroup that a process is in: in the v2 hierarchy, or with a `controller`, in
 * that one's v1 hierarchy. It is read from the process and the mount table, never guessed.
 */
int cgroup_locate(pid_t pid, const char *controller, char **out, struct error *err);
/* Its two halves: the path that a /proc/PID/cgroup gives, or NULL; and the folder of such a path.
 */
char *cgroup_membership(const char *table, const char *controller);
int cgroup_dir(const char *member, const char *controller, char **out, struct error *err);

int cgroup_open(const char *path, struct cgroup *out, struct error *err);
int cgroup_create(const char *path, struct cgroup *out, struct error *err);
void cgroup_close(struct cgroup *cgroup);

/* Kills every process in a cgroup that sysfault made, or below it, and removes them all. */
void cgroup_destroy(const char *path);
