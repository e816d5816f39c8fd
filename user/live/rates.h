/* How often each call was made, and how it ended. */
#pragma once

#include "base/json_write.h"
#include "stats_abi.h"

/* A watch's counts at one moment. */
struct reading {
	uint64_t time_ns;
	uint64_t counts[SF_MAX_CALLS][SF_RESULT_CLASSES];
};

void reading_take(struct reading *reading, const struct sf_stats *watch);
/* The calls that were made between the two, the most frequent first. */
struct json_object *rates_between(const struct reading *before, const struct reading *after);
