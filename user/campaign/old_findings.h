/* A stored campaign's findings, with all their trials, as a recheck needs them. */
#pragma once

#include "campaign/call_place.h"
#include "model/finding.h"
#include "model/trial_spec.h"
#include "store/store.h"
#include "target/target.h"

struct old_trial {
	size_t finding; /* its index in the findings */
	bool is_best;
	struct trial_result result;
	struct trial_spec spec;
	char *path; /* of the call that its first fault hit, as an absolute one; or NULL */
};

struct old_findings {
	struct findings findings;
	VEC(struct old_trial) trials; /* the best one of each finding first */
	struct old_build build;
};

/* `out` starts zeroed, and needs freeing even after a failure. */
int old_findings_load(struct store *store, const struct target *target, struct old_findings *out,
		      struct error *err);
void old_findings_free(struct old_findings *old);

/* How many of its faults the plan began with. Each further one is at a site that those uncover. */
size_t old_trial_first_faults(const struct old_trial *trial);
/* Where one of its faults hit. Returns false for a fault that means the same in every build. */
bool old_trial_place(const struct old_trial *trial, size_t fault, struct call_place *out);
