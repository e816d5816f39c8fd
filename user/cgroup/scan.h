/* The cgroups that running processes are in. Containers and units are found by their names there.
 */
#pragma once

#include "base/error.h"
#include "base/vec.h"

#include <sys/types.h>

/* A cgroup that has a process in it, or below it. */
struct inhabited {
	char *path;		/* within its hierarchy */
	const char *controller; /* NULL for v2 */
	pid_t pid;		/* the lowest */
};

struct cgroup_census {
	VEC(struct inhabited) cgroups; /* v2 first, and then the v1 hierarchies that can stand in */
};

void cgroup_census_take(struct cgroup_census *out);
void cgroup_census_free(struct cgroup_census *census);

/* A container or unit that was found. */
struct sighting {
	char *label, *directory;
	pid_t pid;
};

int sighting_locate(struct sighting *sighting, const struct inhabited *cgroup, struct error *err);
void sighting_free(struct sighting *sighting);
