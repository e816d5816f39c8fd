/* The sites of the program as it is now, and the trials that a new campaign would plan there. */
#pragma once

#include "campaign/call_place.h"
#include "campaign/initial_runs.h"
#include "stack/symbols.h"

struct new_build {
	struct initial_runs runs;
	struct trial_specs plan; /* with each follow-up as a trial of its own */
	struct plan_needs needs;
	struct call_places places;
};

/*
 * Profiles and surveys the program, and tells the environment of its sites. Only the places of
 * calls like the `wanted` ones are listed. `out` starts zeroed, and needs freeing even after a
 * failure.
 */
int new_build_survey(const struct campaign_settings *settings, struct campaign_resources *resources,
		     const struct strings *wanted, struct symbols *symbols, struct new_build *out,
		     struct error *err);
void new_build_free(struct new_build *build);

/* The place of a surveyed or an uncovered trial's last fault. This symbolizes its stack. */
struct call_place place_of_trial(struct trial_spec *trial, struct symbols *symbols);
