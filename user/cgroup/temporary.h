/* A cgroup that sysfault makes under its own, and that goes when sysfault does, however it goes. */
#pragma once

#include "cgroup/cgroup.h"

struct temporary_cgroup {
	struct cgroup group;
	pid_t cleanup_pid; /* waits for sysfault to die, and then clears up */
};

/* `controller` as in cgroup_locate. One for each process and hierarchy. */
int temporary_cgroup_make(const char *controller, struct temporary_cgroup *out, struct error *err);
/* Kills whatever is still in it. Does nothing to a zeroed one. */
void temporary_cgroup_remove(struct temporary_cgroup *cgroup);
