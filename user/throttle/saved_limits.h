/* A cgroup's I/O limits as they were, and the promise to put them back even if sysfault is killed.
 */
#pragma once

#include "throttle/disks.h"
#include "throttle/io_cgroup.h"

/* Starts with only `group` and `disks`, which it borrows. */
struct saved_limits {
	const struct io_cgroup *group;
	const struct disks *disks;
	struct io_limits limits[SF_MAX_DISKS];
	pid_t janitor; /* above 0 while the limits are saved */
};

/*
 * Does nothing if they are saved already. Fails while another sysfault has them saved, whose limits
 * would otherwise be taken for the target's own and be put back after it has ended.
 */
int limits_save(struct saved_limits *saved, struct error *err);
/* Does nothing unless they are saved. */
void limits_restore(struct saved_limits *saved);
