/* Limits the faults and errors in the text view to what a person can read. */
#pragma once

#include "base/map.h"
#include "model/event.h"

/* The counts of the current second. A zeroed throttle is ready for use. */
struct throttle {
	uint64_t shown_faults, hidden_faults;
	struct map counts; /* by a hash of what makes two faults or two errors similar */
};

/* Allows a few faults for each combination of stack, rule and path, up to an overall limit. */
bool throttle_allow_fault(struct throttle *throttle, const struct event *fault);
/* Allows a few distinct paths or addresses for each combination of call and errno. */
bool throttle_allow_error(struct throttle *throttle, const struct event *error);
/* Starts a new second, and frees the throttle's memory. */
void throttle_reset(struct throttle *throttle);
