#include "alloc/survey.h"

#include "alloc/fault.h"
#include "alloc/run.h"

#include <sys/param.h>

/* Of one workload. A server's trial takes much longer than a command's. */
#define MAX_COMMAND_SITES 200
#define MAX_SERVER_SITES 40
#define LATER_CALL_FRAMES 2

struct candidate {
	struct alloc_site site; /* shares its lists with the first run's */
	size_t order;
	size_t shared_frames; /* how many of its nearest frames an earlier site has too */
};

struct candidates {
	VEC(struct candidate) list;
};

static void candidates_free(struct candidates *candidates)
{
	VEC_FREE(&candidates->list);
}

static void ids_free(struct map *ids)
{
	map_free(ids, NULL);
}

static bool is_wanted(const struct run_env *env, const struct alloc_site *site)
{
	return (!site->library_use || env->with_loader) &&
	       ((!site->shell && !site->in_launcher) || env->with_runtime);
}

static void mark_launchers(const struct run_result *run)
{
	VEC_EACH(site, &alloc_surveyed_sites(run)->list)
		VEC_EACH(script, &site->scripts)
			site->in_launcher |= strings_find(&run->details.launchers, *script) >= 0;
}

static bool has_wanted_site(const struct run_env *env, const struct alloc_sites *sites)
{
	VEC_EACH(site, &sites->list)
		if (is_wanted(env, site))
			return true;
	return false;
}

/* What both runs have in common is what a third is likely to have. */
static struct alloc_site common_part(struct alloc_site site, const struct alloc_site *other)
{
	size_t same = 1;

	while (same < MIN(site.pattern.steps.count, other->pattern.steps.count) &&
	       site.pattern.steps.items[same] == other->pattern.steps.items[same])
		same++;
	site.pattern.steps.count = same;
	site.calls = MIN(site.calls, other->calls);
	return site;
}

/* Returns how many sites the second run lacks. */
static size_t find_candidates(const struct run_env *env, const struct alloc_sites *first,
			      const struct alloc_sites *second, struct candidates *out)
{
	AUTO(ids_free) struct map again = { 0 };
	AUTO(ids_free) struct map seen = { 0 };
	size_t unsteady = 0;

	VEC_EACH(site, &second->list)
		if (!map_get(&again, alloc_site_id(site)))
			map_put(&again, alloc_site_id(site), site);
	VEC_EACH(site, &first->list) {
		const struct alloc_site *other = map_get(&again, alloc_site_id(site));
		size_t shared = 0;

		unsteady += is_wanted(env, site) && !other;
		if (!is_wanted(env, site) || !other || map_get(&seen, alloc_site_id(site)))
			continue;
		while (map_get(&seen, site->ids.items[shared]))
			shared++;
		VEC_EACH(id, &site->ids)
			map_put(&seen, *id, site);
		*VEC_ADD(&out->list) = (struct candidate){ common_part(*site, other),
							   site - first->list.items, shared };
	}
	return unsteady;
}

/* The code nearest to an allocation most often decides what its failure does. */
static int compare_candidates(const void *a, const void *b)
{
	const struct candidate *one = a, *other = b;

	if (one->site.in_service != other->site.in_service)
		return other->site.in_service - one->site.in_service;
	if (one->shared_frames != other->shared_frames)
		return one->shared_frames < other->shared_frames ? -1 : 1;
	return (one->order > other->order) - (one->order < other->order);
}

static void fill_trial(const struct scenario *scenario, const struct alloc_site *site,
		       uint64_t number, bool lasting, struct trial_spec *spec)
{
	struct fault *fault = VEC_ADD(&spec->faults);

	spec->source = xstrdup(ALLOC_SOURCE);
	spec->workload = scenario->workload;
	spec->site_stack = backtrace_copy(&site->stack);
	alloc_fault_make(site, number, lasting, fault);
	fault->alloc.with_runtime = scenario->owner->runner->env->with_runtime;
}

static void add_trials(const struct scenario *scenario, const struct candidate *candidate,
		       struct trial_specs *out)
{
	const struct alloc_site *site = &candidate->site;
	struct trial_spec *first = VEC_ADD(&out->list);

	fill_trial(scenario, site, 1, false, first);
	first->follow_up = NEW(struct trial_spec);
	fill_trial(scenario, site, 1, true, first->follow_up);
	/* By a later call there is work to lose. */
	if (site->calls > 1 &&
	    (candidate->shared_frames < LATER_CALL_FRAMES ||
	     scenario->owner->runner->env->names_sites || site->function == SHIM_REALLOC))
		fill_trial(scenario, site, MIN(site->calls, SHIM_COUNT_LIMIT) / 2 + 1, false,
			   VEC_ADD(&out->list));
}

static void note_left_out(const struct scenario *scenario, size_t count, const char *reason,
			  struct strings *out)
{
	const char *workload =
		scenario->owner->runner->env->target->workloads.items[scenario->workload].name;
	AUTO_FREE char *where = *workload ? xformat(" of the workload \"%s\"", workload) : NULL;

	if (count)
		strings_take(out, xformat("%zu allocation site%s%s got no trial, because %s", count,
					  plural(count), or_empty(where), reason));
}

static void note_shells(const struct run_env *env, const struct alloc_sites *sites,
			struct strings *out)
{
	struct programs notes = { .not_covered = out };

	VEC_EACH(site, &sites->list)
		if (site->shell && !site->in_launcher && !env->with_runtime)
			programs_note_runtime(&notes, site->shell, "shell");
}

int alloc_survey(struct scenario *scenario, struct trial_specs *out, struct strings *not_covered,
		 struct error *err)
{
	const struct run_env *env = scenario->owner->runner->env;
	size_t limit = target_is_server(env->target) ? MAX_SERVER_SITES : MAX_COMMAND_SITES;
	AUTO(run_result_free) struct run_result first = { 0 };
	AUTO(run_result_free) struct run_result second = { 0 };
	AUTO(candidates_free) struct candidates candidates = { 0 };

	if (scenario_run_golden(scenario, alloc_survey_spec(), &first, err) < 0)
		return -1;
	mark_launchers(&first);
	strings_add_all(not_covered, &first.details.not_covered);
	note_shells(env, alloc_surveyed_sites(&first), not_covered);
	if (!has_wanted_site(env, alloc_surveyed_sites(&first)))
		return 0;
	if (scenario_run_golden(scenario, alloc_survey_spec(), &second, err) < 0)
		return -1;
	size_t unsteady = find_candidates(env, alloc_surveyed_sites(&first),
					  alloc_surveyed_sites(&second), &candidates);
	size_t chosen = MIN(candidates.list.count, env->names_sites ? SIZE_MAX : limit);
	AUTO_FREE char *too_many = xformat("only the %zu that differ most get one", limit);

	VEC_SORT(&candidates.list, compare_candidates);
	for (size_t i = 0; i < chosen; i++)
		add_trials(scenario, &candidates.list.items[i], out);
	note_left_out(scenario, unsteady, "a second run did not get there", not_covered);
	note_left_out(scenario, candidates.list.count - chosen, too_many, not_covered);
	return 0;
}
