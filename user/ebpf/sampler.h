/*
 * Drives the programs of bpf/samples.h. Their tracepoints slow every call, so under a busy target
 * they are attached only in windows. In the gaps between those, /proc and a task iterator show
 * which threads are still waiting.
 */
#pragma once

#include "ebpf/ring.h"

struct sysfault_bpf;
struct sampler;

/* How many of the rules act on packets. */
size_t sampler_rule_count(const struct engine *injector, const struct ruleset *rules);
/* Sets up a skeleton that is not loaded yet. With no rules, the programs are left out. */
void sampler_configure(struct sysfault_bpf *skeleton, size_t rule_count);

/* `cgroup` is the target's. The faults and their aftermaths go to the sink of `run`. */
int sampler_open(struct sysfault_bpf *skeleton, const struct engine_run *run,
		 const struct cgroup *cgroup, struct sampler **out, struct error *err);
/* Where the ring must send its events. */
struct event_sink sampler_sink(struct sampler *sampler);
/* Drains the ring, does the work that is due, and returns the time of the next poll. */
uint64_t sampler_poll(struct sampler *sampler, struct ebpf_ring *ring, uint64_t lost_events);
/* Reports all that is pending. */
void sampler_finish(struct sampler *sampler);
void sampler_close(struct sampler *sampler);
