/* The live view of `sysfault trace`: turns an engine's events and statistics into records. */
#pragma once

#include "live/record.h"

struct live_settings {
	const char *path; /* NULL for standard output */
	bool json;
	bool owns_terminal; /* no other process writes to the terminal */
	bool without_rates; /* as in struct engine_run */
	const struct ruleset *rules;
};

struct live;

int live_open(const struct live_settings *settings, struct live **out, struct error *err);
struct event_sink live_sink(struct live *live);
bool live_wants_rates(const struct live *live);
/*
 * Starts the trace; earlier events are dropped. `root` is the target's root directory, and may be
 * NULL.
 */
void live_start(struct live *live, struct sf_stats *stats, const char *root);
/*
 * After live_start, for one of several processes whose traces are merged. Times then count from
 * `origin_ns`, text lines name the `instance`, and the faults take their ids from the shared
 * counter.
 */
void live_join(struct live *live, const char *instance, uint64_t origin_ns, uint64_t *fault_ids);
/* Does the periodic work that is due, and returns the time of the next tick. */
uint64_t live_tick(struct live *live);
/* False once a write has failed, such as to a closed pipe. */
bool live_has_reader(const struct live *live);

void live_faults_ended(struct live *live, const char *reason);
/* Whether the last fault's aftermath is reported, and waiting for recovery would add nothing. */
bool live_has_seen_enough(const struct live *live);
/* Writes the pending records and then the summary, and blocks until the output is written. */
int live_finish(struct live *live, const struct target_exit *target,
		const struct trace_totals *totals, struct error *err);
void live_free(struct live *live);
DEFINE_AUTO(struct live *, live_free)
