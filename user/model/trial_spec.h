/* A trial before it runs: all that is needed to run it again, on any day and by any worker. */
#pragma once

#include "model/backtrace.h"
#include "model/fault.h"

struct trial_spec {
	uint64_t id;	 /* assigned when the trial joins a plan */
	uint64_t parent; /* the trial whose result uncovered this one; 0 in the initial plan */
	char *source;	 /* the name of its trial_source_ops */
	char *name;	 /* from an errorload; may be NULL */
	uint64_t workload;
	uint64_t seed; /* of prob= */
	bool has_site;
	uint64_t site; /* the id of the site or option that the trial covers */
	VEC(struct fault) faults;
	uint64_t further_faults; /* how many more may follow, at the sites that these uncover */
	char *identity;		 /* if not NULL, it stands for the faults in the key */
	struct strings phases;	 /* their names; empty for the source's default list */
	/* Of its last fault, at a site that no profile has. Only with run_env.names_sites. */
	struct backtrace site_stack;
	/*
	 * A trial that is planned ahead, but runs only if the source's `expand` asks for it. The
	 * plan reserves the next id for it. May be NULL, and may have a follow-up of its own.
	 */
	struct trial_spec *follow_up;
};

struct trial_specs {
	VEC(struct trial_spec) list;
};

extern const struct codec trial_spec_codec, trial_specs_codec;

/*
 * Identifies a trial by what it does: its source, name, workload, seed, faults and phases. The key
 * does not depend on the trial's id, on its parent, or on the order in which trials ran. Of the
 * uncovered trials that share an `identity`, the plan keeps the one with the lowest parent.
 */
uint64_t trial_spec_key(const struct trial_spec *spec);
/* Adds the trial and its follow-ups to the digest of a plan, which starts at 0. */
uint64_t trial_spec_digest(uint64_t digest, const struct trial_spec *spec);

struct trial_spec trial_spec_copy(const struct trial_spec *spec);
void trial_spec_free(struct trial_spec *spec);
void trial_specs_free(struct trial_specs *specs);
