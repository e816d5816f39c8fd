/* What the user asked of a campaign. */
#pragma once

#include "trial/source.h"

#define CAMPAIGN_MAX_WORKERS 256

/* Which of the plan's trials this command runs. No verdict depends on it. */
struct schedule {
	struct shard shard;
	const char *plan_from; /* another campaign's directory, or NULL */
	bool plan_only;
	bool fresh;	    /* discard what the directory holds */
	uint64_t slurm;	    /* how many shards to submit */
	uint64_t budget_ns; /* 0 for none */
};

struct campaign_settings {
	const char *kind; /* selects the trial sources; see model/manifest.h */
	const char *directory;
	const struct target *target;
	struct plan_options plan;
	struct schedule schedule;
	struct limits limits;
	enum engine_choice engine;
	bool with_clients;
	uint64_t workers;
	bool workers_given; /* by -j; otherwise there is one for each core */
	void (*log)(const char *format, ...) PRINTF(1); /* tells the user how it goes */
};
