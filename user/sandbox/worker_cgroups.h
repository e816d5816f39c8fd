/*
 * One cgroup for each concurrent trial, if sysfault has the privileges to create them. With the
 * memory and pids controllers, in v2 or v1, the kernel backs up the limits that a trial's init
 * enforces by polling. In v2, each has two children, since eBPF tells by its cgroup which process
 * gets faults.
 */
#pragma once

#include "cgroup/temporary.h"

struct limits {
	uint64_t memory, output, disk; /* bytes */
	uint64_t processes;	       /* threads count too */
	uint64_t time_ns;	       /* 0: derive it from the golden runs */
};

enum hierarchy {
	HIERARCHY_V2,
	HIERARCHY_MEMORY,
	HIERARCHY_PIDS,
	HIERARCHY_COUNT
};

struct worker_cgroups {
	size_t count;
	struct temporary_cgroup parents[HIERARCHY_COUNT];
	struct cgroup *groups[HIERARCHY_COUNT]; /* `count` in each; NULL where none could be made */
	struct cgroup *with_faults, *without_faults; /* the children of those in v2 */
	struct error no_cgroup;			     /* why v2 has none */
	bool limits_memory, limits_processes;
	struct error no_limit; /* why not */
};

void worker_cgroups_open(struct worker_cgroups *cgroups, size_t count, const struct limits *limits);
/* A sentence on the limits that the kernel does not enforce; NULL if it enforces both. */
char *worker_cgroups_shortfall(const struct worker_cgroups *cgroups);
/* The v2 cgroup for a process of the slot, or NULL. */
const struct cgroup *worker_cgroups_at(const struct worker_cgroups *cgroups, size_t slot,
				       bool with_faults);
/* Moves the calling process, which has one thread, into the slot's v1 cgroups. */
void worker_cgroups_join(const struct worker_cgroups *cgroups, size_t slot);
/* How many processes the kernel has killed so far for the slot's memory limit. */
uint64_t worker_cgroups_memory_kills(const struct worker_cgroups *cgroups, size_t slot);
void worker_cgroups_close(struct worker_cgroups *cgroups);
