/* The trials of a configuration campaign: each mutant of each option. */
#pragma once

#include "model/subject_counts.h"
#include "target/target.h"

#define CONFIG_SOURCE "config"

struct misconf_settings {
	unsigned generators;
	struct strings options, mutants; /* only these; none means all */
	bool file_optional;		 /* a list's own values will do without the file */
};

/* An option, as the report's coverage counts it. */
struct option_site {
	char *option, *type, *file;
	char *section; /* may be NULL */
	char *why;     /* why it cannot be mutated; or NULL */
	bool has_trials;
};

struct misconf_plan {
	VEC(struct option_site) sites;
	struct trial_specs trials;
	struct subject_counts undrawn; /* by misconf_plan_sample */
	uint64_t digest;	       /* of the configuration files */
	char *warning;		       /* may be NULL */
};

extern const struct codec option_site_codec;

/* In the order of the options. `out` starts zeroed, and needs freeing even after a failure. */
int misconf_plan(const struct target *target, const struct misconf_settings *settings,
		 uint64_t seed, struct misconf_plan *out, struct error *err);
/* Keeps `count` of the trials, drawn at random; or all if `count` is 0. */
void misconf_plan_sample(struct misconf_plan *plan, uint64_t count, uint64_t seed);
/* Moves the trials that are the most likely to find a defect to the front. */
void misconf_plan_prioritize(struct misconf_plan *plan);
void misconf_plan_free(struct misconf_plan *plan);
