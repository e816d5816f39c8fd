/* Campaigns, and the two commands that use a part of one. */
#pragma once

#include "faults/plan.h"
#include "run/run.h"
#include "store/job_queue.h"

#define CAMPAIGN_MAX_JOBS 256

/* Which of the plan's trials this run carries out. No verdict depends on it. */
struct schedule {
	struct shard shard;
	const char *plan_from; /* another campaign's folder, or NULL */
	bool plan_only;
	uint64_t slurm;	    /* how many shards to submit */
	uint64_t budget_ns; /* 0 for none */
};

struct campaign_settings {
	const char *directory;
	const struct target *target;
	struct plan_settings plan;
	struct json_object *mutants; /* a plan of misconf/plan.h, for a configuration campaign */
	struct schedule schedule;
	struct limits limits;
	enum engine_choice engine;
	bool with_clients;
	uint64_t jobs;
	void (*say)(const char *format, ...) PRINTF(1); /* tells the user how it goes */
};

/* Each of these fails with minus the signal as its code, if one ends the work. */

/* Runs the campaign to its end, or what is left of it. It empties the errorload. */
int campaign_run(const struct campaign_settings *settings, struct error *err);
/* The target's profile as JSON, with names in its stacks. Needs no folder and no plan. */
int campaign_profile(const struct campaign_settings *settings, struct profile *out,
		     struct error *err);

/*
 * Runs a stored trial again. `id` is a trial's or a finding's. `engine` may be NULL for the
 * campaign's own. The result is as trial_result gives it, with the stored record as "stored" and
 * the target's "name".
 */
int campaign_replay(const char *directory, const char *id, const enum engine_choice *engine,
		    struct json_object **out, struct error *err);
