/* How often each call was made, and how it ended. */
#pragma once

#include "base/json_write.h"
#include "stats_abi.h"

/* A watch's counts at one moment. */
struct counter_snapshot {
	uint64_t time_ns;
	uint64_t counts[SF_MAX_CALLS][SF_RESULT_CLASSES];
};

void counter_snapshot_take(struct counter_snapshot *snapshot, const struct sf_stats *stats);
/* The calls that were made between the two, the most frequent first. */
struct json_object *rates_between(const struct counter_snapshot *before,
				  const struct counter_snapshot *after);
