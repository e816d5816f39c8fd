/*
 * Which trials a campaign runs. A plan is a stream of jobs, and a job is a JSON array of trials:
 *
 *   {"workload": N, "rules": [{"rule", "paths", "except"}], "seed", "name"}
 *
 * One at a site also has "site", "syscall", "fd", "path", "realism" and "last".
 *
 * A job's trials fail the same site for longer and longer. Each has the number of its "last"
 * faulted call; if the target never gets past that, the rest would only repeat it, and are not run.
 */
#pragma once

#include "errorload/errorload.h"
#include "profile/profile.h"

#define JOB_MAX_TRIALS 3

struct plan_settings {
	bool every_call; /* not just the first and a later one at each site */
	bool with_loader;
	struct errorload *faults; /* NULL for the built-in errorload */
	uint64_t sample, seed;	  /* how many trials to draw; 0 for all */
};

struct job_sink {
	int (*take)(void *context, struct json_object *job, struct error *err);
	void *context;
};

int site_plan_make(const struct profile *profile, const struct plan_settings *settings,
		   struct job_sink sink, struct error *err);
/* Why the plan has no trial at the site; NULL if it has. */
const char *site_plan_omits(const struct site *site, const struct plan_settings *settings);
