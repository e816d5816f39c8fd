/*
 * A cgroup for each trial that runs at the same time, where there is the right to make them. With
 * the memory and pids controllers, in v2 or v1, the kernel backs up the caps that a trial's init
 * keeps by looking.
 */
#pragma once

#include "cgroup/temporary.h"

struct caps {
	uint64_t memory, output, disk; /* bytes */
	uint64_t processes;	       /* threads count too */
	uint64_t time_ns;	       /* 0: work it out from the golden runs */
};

enum hierarchy {
	HIERARCHY_V2,
	HIERARCHY_MEMORY,
	HIERARCHY_PIDS,
	HIERARCHY_COUNT
};

struct lanes {
	size_t count;
	struct owned_cgroup parents[HIERARCHY_COUNT];
	struct cgroup *groups[HIERARCHY_COUNT]; /* `count` in each; NULL where none could be made */
	struct error no_cgroup;			/* why v2 has none */
};

void lanes_open(struct lanes *lanes, size_t count, const struct caps *caps);
/* The lane's v2 cgroup, or NULL. */
const struct cgroup *lanes_cgroup(const struct lanes *lanes, size_t lane);
/* Moves the calling process, which has one thread, into the lane's v1 cgroups. */
void lanes_join(const struct lanes *lanes, size_t lane);
/* How many processes the kernel has killed so far for the lane's memory cap. */
uint64_t lanes_memory_kills(const struct lanes *lanes, size_t lane);
void lanes_close(struct lanes *lanes);
