#include "faults/second.h"

#include "faults/profiled_run.h"
#include "faults/site_fault.h"
#include "profile/test_code.h"
#include "trial/omitted_sites.h"

#define MAX_NEW_SITES 64 /* that one trial gives further faults */

static bool is_new(const struct trial *trial, const struct site *site)
{
	return !site_is_golden(trial, site) && !site_is_loader(site) &&
	       !site_out_of_scope(site, trial->env->with_runtime) &&
	       (!trial->env->is_test_suite || reaches_code_under_test(&site->stack));
}

static bool has_repeated(const struct trial *trial, const struct site *site)
{
	return map_get(&trial->scenario->repeated_sites, site->key.id);
}

/* A site that only a race or a timer led to is not one of the error path. */
static int find_repeated(const struct trial *trial, const struct profile *first, struct error *err)
{
	AUTO(run_result_free) struct run_result run = { 0 };
	const struct profiler *again = NULL;

	VEC_EACH(site, &first->sites) {
		if (!is_new(trial, site) || has_repeated(trial, site))
			continue;
		if (!again && !(again = trial_profile(trial, RECORD_ERROR_PATH, &run, err)))
			return -1;
		VEC_EACH(other, &again->profile.sites)
			if (other->key.id == site->key.id)
				map_put(&trial->scenario->repeated_sites, site->key.id,
					trial->scenario);
	}
	return 0;
}

/* Many faults lead to one handler, which needs each of its own faults only once. */
static void add_trial(const struct trial *trial, const struct profile *profile,
		      const struct site *site, const struct realistic_fault *next,
		      struct trial_specs *out)
{
	const struct trial_spec *parent = trial->spec;
	AUTO(site_action_free)
	struct site_action action = realistic_action(site, &site->first, next);

	action.paths = trial->env->paths;
	action.except = trial->env->except;

	struct fault fault =
		site_fault(profile, site, &action, site->first.number, site->first.number);
	struct trial_spec *spec = VEC_ADD(&out->list);

	*spec = (struct trial_spec){
		.source = xstrdup(parent->source),
		.workload = parent->workload,
		.seed = parent->seed,
		.further_faults = parent->further_faults - 1,
		.identity = xformat(SITE_ID_FORMAT " %s %d %d", site->key.id, site->call->name,
				    site->fd_kind, next->error),
	};
	VEC_EACH(earlier, &parent->faults)
		codec_copy(&fault_codec, earlier, VEC_ADD(&spec->faults));
	/* The site needs no trigger, but a rule with one ignores the calls before it at no cost. */
	fault.trigger = (struct trigger){ TRIGGER_AFTER_FAULT,
					  .fault = run_result_last_fault(&trial->run) };
	*VEC_ADD(&spec->faults) = fault;
	if (trial->env->names_sites)
		spec->site_stack = backtrace_copy(&site->stack);
}

/* Returns whether the site got a fault. An error message that cannot be written harms nothing. */
static bool add_trials(const struct trial *trial, const struct profile *profile,
		       const struct site *site, struct trial_specs *out)
{
	struct realistic_fault faults[MAX_REALISTIC];
	bool is_message = strcmp(or_empty(site->first.path), ERROR_PATH) == 0;
	size_t count =
		site->first.number && !is_message ? realism_faults(site, &site->first, faults) : 0;

	for (size_t i = 0; i < count; i++)
		if (!i || faults[i].has_fallback)
			add_trial(trial, profile, site, &faults[i], out);
	return count;
}

int second_faults_explore(struct trial *trial, struct trial_specs *out, struct error *err)
{
	AUTO(run_result_free) struct run_result run = { 0 };
	const struct profiler *seen = trial_profile(trial, RECORD_ERROR_PATH, &run, err);
	size_t faulted = 0;

	if (!seen || find_repeated(trial, &seen->profile, err) < 0)
		return -1;
	AUTO(profile_free) struct profile profile = { 0 };

	profile_merge(&profile, &((struct profiler *)run.extension)->profile, 0);
	VEC_EACH(site, &profile.sites) {
		if (!is_new(trial, site) || !has_repeated(trial, site))
			continue;
		strings_take(&trial->result.error_sites, xformat(SITE_ID_FORMAT, site->key.id));
		if (faulted < MAX_NEW_SITES)
			faulted += add_trials(trial, &profile, site, out);
	}
	if (faulted == MAX_NEW_SITES)
		strings_take(&trial->result.not_covered,
			     xformat("on a long error path, only the first %d new sites got a "
				     "further fault",
				     MAX_NEW_SITES));
	return 0;
}
