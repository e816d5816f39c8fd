/*
 * Finds a place in the v2 hierarchy where new cgroups get the memory and pids controllers. That is
 * rarely sysfault's own cgroup, because one that holds processes cannot enable them for its
 * children.
 */
#pragma once

#include "base/vec.h"

#include <sys/types.h>

/* A zeroed one stands for no place, and the functions below leave it alone. */
struct controller_home {
	char *directory;
	struct strings wanted;	/* those of the two that are in the v2 hierarchy */
	struct strings missing; /* those of them that `directory` does not enable yet */
	char *branch;		/* the child of `directory` that holds sysfault; or NULL */
	char *leaf; /* where sysfault must move, as the only process of `directory`; or NULL */
};

/* The nearest of `own` and its ancestors that will do. `name` is for the leaf. Changes nothing. */
bool controller_home_find(const char *own, const char *name, struct controller_home *out);
/*
 * Enables the controllers in the home and in its new `child`, which also gets the limits that bind
 * sysfault. Only the caller and its process `janitor` may be moved. Returns -1 and sets errno.
 */
int controller_home_enable(const struct controller_home *home, int child, pid_t janitor);
/* Undoes that, once the child is gone. */
void controller_home_restore(const struct controller_home *home);
void controller_home_free(struct controller_home *home);
