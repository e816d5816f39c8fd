/* What must exist before the workers are forked: the cgroups and eBPF. And the workers themselves.
 */
#pragma once

#include "campaign/pool.h"
#include "campaign/settings.h"

/* It starts zeroed, and needs resources_close even after a failure. */
struct campaign_resources {
	struct run_env env;
	struct worker_cgroups cgroups;
	struct pool pool;
	char *hidden, *kept;
	struct error fallback_reason; /* why "auto" has no eBPF; or an empty message */
};

void resources_open(struct campaign_resources *resources, const struct campaign_settings *settings);
/* Loads eBPF once for all trials, unless the choice is ptrace. Only a named engine can fail. */
int resources_load_engine(struct campaign_resources *resources, const struct plan_needs *needs,
			  struct error *err);
int resources_start_workers(struct campaign_resources *resources, struct error *err);
void resources_close(struct campaign_resources *resources);
