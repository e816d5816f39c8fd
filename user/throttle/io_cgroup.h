/* The cgroup that limits a target's I/O, and its limits: io.max in v2, and blkio.throttle.* in v1.
 */
#pragma once

#include "cgroup/attach_target.h"
#include "model/rule.h"
#include "throttle_abi.h"

/* One disk's limits for each second. 0 means none. */
struct io_limits {
	uint64_t values[SF_IO_DIRECTIONS][IO_UNITS];
};

struct io_cgroup {
	struct cgroup cgroup;
	uint64_t id;
	bool is_v1;
};

/* Fails unless a cgroup with I/O limits holds all of the target, and nothing else. */
int io_cgroup_find(const struct attach_target *target, struct io_cgroup *out, struct error *err);
/* Opens a copy that has lost its descriptor. Fails if the cgroup is gone, even if its name is not.
 */
int io_cgroup_reopen(struct io_cgroup *group);

/* These return -1 and set errno. */
int io_limits_read(const struct io_cgroup *group, dev_t disk, struct io_limits *out);
int io_limits_write(const struct io_cgroup *group, dev_t disk, const struct io_limits *limits);
