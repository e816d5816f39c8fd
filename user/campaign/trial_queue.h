/* Runs the pending trials of a plan, and those that their results uncover, within the budget. */
#pragma once

#include "campaign/resources.h"
#include "campaign/results.h"

/* `start_ns` is when the budget began. Sets `out_of_time` if the budget left trials pending. */
int trial_queue_run(const struct campaign_settings *settings, struct pool *pool,
		    const struct results *results, uint64_t start_ns, bool *out_of_time,
		    struct error *err);
