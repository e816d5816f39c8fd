/* The start of a campaign: golden runs, the profile, and the plan, stored as one. */
#pragma once

#include "campaign/resources.h"
#include "store/queries.h"

int planning_store(const struct campaign_settings *settings, struct campaign_resources *resources,
		   struct store *store, struct error *err);

/* What the stored plan asks of the engine and the clock. */
struct plan_needs {
	struct call_set calls;
	size_t max_rules;
	uint64_t profile_ns;
};

int planning_needs(struct store *store, struct plan_needs *out, struct error *err);
