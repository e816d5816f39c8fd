/* The golden runs that come before a plan. They use ptrace, which alone can unwind each call. */
#pragma once

#include "campaign/resources.h"

struct store;

struct initial_request {
	bool inputs; /* record the files that the target uses */
	bool profile, survey;
};

struct initial_runs {
	struct input_files inputs;
	struct profile profile;
	struct trial_specs surveyed;
	struct strings not_covered; /* what the surveys leave untested */
	char *golden;		    /* what a source saved of its golden run; or NULL */
};

/*
 * Runs each workload, and fails unless the target works. `out` starts zeroed, and needs freeing
 * even after a failure.
 */
int initial_runs_make(const struct campaign_settings *settings,
		      struct campaign_resources *resources, struct initial_request request,
		      struct initial_runs *out, struct error *err);
void initial_runs_free(struct initial_runs *runs);

/*
 * Fails with ESTALE, naming the files, if the inputs that a store has recorded have changed.
 * `directory` is the store's. If the store has recorded none, `unrecorded` gets the present ones.
 */
int initial_runs_check_inputs(const struct campaign_settings *settings,
			      struct campaign_resources *resources, struct store *store,
			      const char *directory, struct input_files *unrecorded,
			      struct error *err);
