/* All that trials need before the workers are forked: cgroups, eBPF, and the workers themselves. */
#pragma once

#include "campaign/campaign.h"
#include "campaign/pool.h"

/* It starts zeroed, and needs resources_close even after a failure. */
struct campaign_resources {
	struct run_env setup;
	struct worker_cgroups cgroups;
	struct pool pool;
	char *hidden;
	struct error fallback_reason; /* why "auto" has no eBPF; or an empty message */
};

void resources_open(struct campaign_resources *resources, const struct campaign_settings *settings);
/* Loads eBPF, once for all trials, unless the choice is ptrace. Only a named engine can fail. */
int resources_load_engine(struct campaign_resources *resources, const struct call_set *calls,
			  size_t max_rules, struct error *err);
/* Makes the golden runs under ptrace, which alone can stop a thread to unwind it. */
int resources_profile(struct campaign_resources *resources, const struct plan_settings *plan,
		      struct profile *out, struct error *err);
int resources_start_workers(struct campaign_resources *resources, struct error *err);
void resources_close(struct campaign_resources *resources);
