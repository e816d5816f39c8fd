/* A cgroup that is removed when sysfault exits, even if it is killed. */
#pragma once

#include "cgroup/cgroup.h"
#include "cgroup/controllers.h"

struct temporary_cgroup {
	struct cgroup group;
	struct controller_home home;
	pid_t cleanup_pid; /* the "janitor", which removes the cgroup once sysfault has died */
};

/*
 * A child of sysfault's own cgroup. `controller` is as in cgroup_locate. Create at most one for
 * each process and hierarchy.
 */
int temporary_cgroup_make(const char *controller, struct temporary_cgroup *out, struct error *err);
/* One in the v2 hierarchy whose children can have limits on memory and processes. */
int temporary_cgroup_make_for_limits(struct temporary_cgroup *out, struct error *err);
/* Kills any process that is still in the cgroup. Does nothing to a zeroed struct. */
void temporary_cgroup_remove(struct temporary_cgroup *cgroup);
