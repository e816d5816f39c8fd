/* Finds the threads that sleep on the sampled sockets, and reads their stacks as they sleep. */
#pragma once

#include "base/map.h"
#include "cgroup/pids.h"
#include "ebpf/stacks.h"
#include "observe/peer_gaps.h"
#include "samples_abi.h"

struct sleepers {
	int iterator; /* the link of list_sleepers */
	int tracked_sockets;
	struct sf_sampling *sampling;
	size_t rule_count;
	struct map examined; /* by tid: what its latest sleep turned out to be */
};

/* Replaces `out` with an array of struct sf_sleeper, for the whole machine. */
bool sleepers_list(const struct sleepers *sleepers, struct text *out);
/* Passes those of `processes` that sleep on a sampled socket to `waits`. */
void sleepers_report(struct sleepers *sleepers, const struct text *list, uint64_t listed_ns,
		     const struct pids *processes, struct ebpf_stacks *stacks,
		     struct peer_waits *waits);
/* Every thread is examined anew after this. */
void sleepers_forget(struct sleepers *sleepers);
