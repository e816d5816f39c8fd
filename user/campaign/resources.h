/* All that trials need before the workers are forked: cgroups, eBPF, and the workers themselves. */
#pragma once

#include "campaign/campaign.h"
#include "campaign/pool.h"

/* It starts zeroed, and needs rig_close even after a failure. */
struct rig {
	struct setup setup;
	struct lanes lanes;
	struct pool pool;
	char *hidden;
	struct error passed_over; /* why "auto" has no eBPF; or an empty message */
};

void rig_open(struct rig *rig, const struct campaign_settings *settings);
/* Loads eBPF, once for all trials, unless the choice is ptrace. Only a named engine can fail. */
int rig_load_engine(struct rig *rig, const struct call_set *calls, size_t most_rules,
		    struct error *err);
/* Makes the golden runs under ptrace, which alone can stop a thread to unwind it. */
int rig_profile(struct rig *rig, const struct plan_settings *plan, struct profile *out,
		struct error *err);
int rig_start_workers(struct rig *rig, struct error *err);
void rig_close(struct rig *rig);
