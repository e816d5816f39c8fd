/* Lists the cgroups that have processes. Containers and units are found by name in this list. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

#include <sys/types.h>

/* A cgroup that has a process in it, or below it. */
struct populated_cgroup {
	char *path;		/* within its hierarchy */
	const char *controller; /* NULL for v2 */
	pid_t pid;		/* the lowest */
};

struct cgroup_scan {
	VEC(struct populated_cgroup)
	cgroups; /* v2 first, and then the v1 hierarchies that can replace it */
};

void cgroup_scan(struct cgroup_scan *out);
void cgroup_scan_free(struct cgroup_scan *scan);

/* A container or unit that was found. */
struct cgroup_match {
	char *label, *directory;
	pid_t pid;
};

int cgroup_match_locate(struct cgroup_match *match, const struct populated_cgroup *cgroup,
			struct error *err);
void cgroup_match_free(struct cgroup_match *match);
