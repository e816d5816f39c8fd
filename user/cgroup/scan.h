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
	bool holds_pid_itself;	/* rather than in a cgroup below */
};

struct cgroup_scan {
	VEC(struct populated_cgroup)
	cgroups; /* v2 first, and then the v1 hierarchies that can replace it */
};

void cgroup_scan(struct cgroup_scan *out);
void cgroup_scan_free(struct cgroup_scan *scan);

/* A container, unit or cgroup that was found. */
struct cgroup_match {
	char *name;  /* "web" */
	char *label; /* "container web (3f2a9c1b04de)" */
	char *directory;
	char *path; /* within its hierarchy, if a scan found it */
	pid_t pid;  /* or 0 */
};

struct cgroup_matches {
	VEC(struct cgroup_match) list;
};

int cgroup_match_locate(struct cgroup_match *match, const struct populated_cgroup *cgroup,
			struct error *err);
/*
 * A runtime moves a new process into one hierarchy after another, so a scan may have found it in
 * v1 alone. This chooses the hierarchy again, for a member whose set-up is over.
 */
int cgroup_match_settle(struct cgroup_match *match, pid_t member, struct error *err);
/* `typed` is a directory, or a path within the v2 hierarchy as /proc/PID/cgroup shows it. */
int cgroup_match_path(const char *typed, struct cgroup_match *out, struct error *err);
void cgroup_match_free(struct cgroup_match *match);
void cgroup_matches_free(struct cgroup_matches *matches);
