/* Finds, creates and removes cgroups. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

struct cgroup {
	char *path; /* its directory; NULL if the cgroup is not open */
	int fd;
};

/*
 * The directory of a process's cgroup: in the v2 hierarchy, or in the v1 hierarchy of `controller`.
 * The path is read from the process and the mount table, never guessed.
 */
int cgroup_locate(pid_t pid, const char *controller, char **out, struct error *err);
/*
 * The two steps of cgroup_locate: the path in a /proc/PID/cgroup, or NULL; and that path's
 * directory.
 */
char *cgroup_membership(const char *table, const char *controller);
int cgroup_dir(const char *member, const char *controller, char **out, struct error *err);

int cgroup_open(const char *path, struct cgroup *out, struct error *err);
int cgroup_create(const char *path, struct cgroup *out, struct error *err);
void cgroup_close(struct cgroup *cgroup);

/* Kills every process in or below a cgroup that sysfault created, and removes the cgroups. */
void cgroup_destroy(const char *path);
