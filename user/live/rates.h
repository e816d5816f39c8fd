/* How often each system call was made, and with which class of result. */
#pragma once

#include "engine/engine.h"

/* An engine's call counters at one moment, summed over the stripes. */
struct counter_snapshot {
	uint64_t time_ns;
	uint64_t counts[SF_MAX_CALLS][SF_RESULT_CLASSES];
};

struct call_rate {
	const struct syscall *call;
	enum abi abi;
	uint64_t calls;			/* with any result */
	uint64_t errors, waits, faults; /* see enum sf_result_class */
	double per_second;
};

struct call_rates {
	VEC(struct call_rate) rates; /* the most frequent first */
};

void counter_snapshot_take(struct counter_snapshot *snapshot, const struct sf_stats *stats);
/* The calls that were made between two snapshots. */
struct call_rates call_rates_between(const struct counter_snapshot *before,
				     const struct counter_snapshot *after);
struct call_rates call_rates_copy(const struct call_rates *calls);
void call_rates_free(struct call_rates *calls);
