/* What the runtimes have said, kept until a container appears that they were not asked about. */
#pragma once

#include "base/map.h"
#include "cgroup/container.h"
#include "cgroup/pids.h"

/* Starts zeroed. */
struct container_cache {
	struct containers known;
	struct map asked; /* the containers that ran at any query */
	bool has_asked, has_answer;
	uint64_t retry_ns; /* when to repeat a query that failed; or 0 */
};

/*
 * Asks the runtimes if `scan` calls for it. Adds to `starting` the
 * processes that cannot be asked about until runc is done with them.
 */
void container_cache_update(struct container_cache *cache, const struct strings *labels,
			    const struct cgroup_scan *scan, struct pids *starting);
void container_cache_free(struct container_cache *cache);
