#include "campaign/recheck_jobs.h"

#include "base/hash.h"
#include "base/path.h"

#include <sys/param.h>

static void add_proof(struct recheck_jobs *jobs, struct job *job, const struct old_trial *old,
		      uint64_t site_id)
{
	size_t index = jobs->proofs.count;

	VEC_EACH(proof, &jobs->proofs)
		if (proof->old == old && proof->site_id == site_id)
			index = proof - jobs->proofs.items;
	if (index == jobs->proofs.count)
		*VEC_ADD(&jobs->proofs) = (struct proof){ old, .site_id = site_id };
	*VEC_ADD(&job->proofs) = index;
}

/* The trials of a finding share their first jobs, which are all known before any has run. */
static struct job *find_or_add(struct recheck_jobs *jobs, const struct old_trial *old,
			       const struct trial_spec *spec)
{
	struct trial_spec plain = { .source = spec->source,
				    .name = spec->name,
				    .workload = spec->workload,
				    .seed = spec->seed,
				    .has_site = spec->has_site,
				    .faults = { spec->faults.items, spec->faults.count, 0 },
				    .phases = spec->phases };
	bool is_first = spec->faults.count <= old_trial_first_faults(old);
	uint64_t key = hash_number(hash_number(trial_spec_key(&plain), old->finding),
				   is_first ? 0 : old->result.id);
	struct job *job = map_get(&jobs->by_key, key);

	if (job)
		return job;
	job = *VEC_ADD(&jobs->list) = NEW(struct job);
	job->old = old;
	job->spec = trial_spec_copy(&plain);
	fault_allow_further(job->spec.faults.items, 0);
	map_put(&jobs->by_key, key, job);
	return job;
}

static void add_job(struct recheck_jobs *jobs, const struct old_trial *old,
		    const struct trial_spec *spec, const struct call_place *place,
		    enum job_scope scope)
{
	struct job *job = find_or_add(jobs, old, spec);
	uint64_t further = old->spec.faults.count - MIN(old->spec.faults.count, spec->faults.count);

	job->scope = MAX(job->scope, scope);
	if (place && !job->stack.frames.count)
		job->stack = backtrace_copy(place->stack);
	if (!further && scope == JOB_ANY_HARM)
		add_proof(jobs, job, old, place ? place->aim.site_id : 0);
	if (!further || scope == JOB_SAME_DATA)
		return;
	*VEC_ADD(&job->leads) = old;
	job->spec.further_faults = MAX(job->spec.further_faults, further);
	fault_allow_further(job->spec.faults.items, further);
}

/* The old fault itself, which a new plan lacks if it came from an errorload. */
static void add_moved(struct recheck_jobs *jobs, const struct old_trial *old,
		      struct call_place place, uint64_t number, enum job_scope scope)
{
	AUTO(text_free) struct text key = { 0 };
	AUTO(trial_spec_free) struct trial_spec spec = trial_spec_copy(&old->spec);

	while (spec.faults.count > 1)
		codec_free(&fault_codec, &spec.faults.items[--spec.faults.count]);
	spec.workload = place.site->workload;
	spec.has_site = true;
	place.aim.number = number;
	site_key_print(&place.site->key, &key);
	if (number <= place.site->calls && fault_move(spec.faults.items, key.bytes, &place.aim))
		add_job(jobs, old, &spec, &place, scope);
}

static void add_at_places(struct recheck_jobs *jobs, const struct old_trial *old, size_t fault,
			  const struct call_places *candidates, enum job_scope scope)
{
	uint64_t action = fault_action(&old->spec.faults.items[fault]);
	AUTO(places_free) struct call_places matches = { 0 };
	struct call_place before;

	old_trial_place(old, fault, &before);
	if (!places_match(&before, &jobs->old->build, candidates, &matches))
		scope = JOB_SAME_VERDICT;
	VEC_EACH(place, &matches.list) {
		if (place->trial && fault_action(&place->trial->faults.items[fault]) == action)
			add_job(jobs, old, place->trial, place, scope);
		if (!place->site || strcmp(place->aim.call, before.aim.call) != 0)
			continue;
		add_moved(jobs, old, *place, place->aim.number, scope);
		add_moved(jobs, old, *place, before.aim.number, scope);
	}
}

void jobs_add_trial(struct recheck_jobs *jobs, const struct old_trial *old)
{
	struct trial_spec first = old->spec;
	struct call_place place;
	bool has_place = old_trial_place(old, 0, &place);

	first.faults.count = old_trial_first_faults(old);
	if (has_place)
		add_at_places(jobs, old, 0, &jobs->build->places, JOB_ANY_HARM);
	/* A rule that counts calls may hit another one now, so it can only show the defect. */
	if (!has_place || place.aim.by_count)
		add_job(jobs, old, &first, NULL, has_place ? JOB_SAME_VERDICT : JOB_ANY_HARM);
}

void jobs_add_further(struct recheck_jobs *jobs, const struct job *job,
		      struct trial_specs *uncovered, struct symbols *symbols)
{
	AUTO(places_free) struct call_places places = { 0 };
	size_t next = job->spec.faults.count;

	VEC_EACH(trial, &uncovered->list)
		if (job->leads.count && trial->faults.count == next + 1)
			*VEC_ADD(&places.list) = place_of_trial(trial, symbols);
	for (size_t i = 0; i < job->leads.count; i++)
		add_at_places(jobs, job->leads.items[i], next, &places, job->scope);
}

void jobs_add_crashes(struct recheck_jobs *jobs, const struct old_trial *old,
		      const struct target *target)
{
	const char *lost = old->result.data.file;
	AUTO_FREE char *file = path_join(target->directory, or_empty(lost));
	AUTO_FREE char *directory = lost ? path_join(file, "..") : xstrdup("/");

	VEC_EACH(trial, &jobs->build->plan.list) {
		const struct fault_aim aim = fault_aim(trial->faults.items);

		if (fault_is_crash(trial->faults.items) &&
		    (!aim.path || path_is_under(aim.path, directory)))
			add_job(jobs, old, trial, NULL, JOB_SAME_DATA);
	}
}

void jobs_free(struct recheck_jobs *jobs)
{
	VEC_EACH(job, &jobs->list) {
		trial_spec_free(&(*job)->spec);
		backtrace_free(&(*job)->stack);
		VEC_FREE(&(*job)->proofs);
		VEC_FREE(&(*job)->leads);
		free(*job);
	}
	VEC_FREE(&jobs->list);
	VEC_FREE(&jobs->proofs);
	map_free(&jobs->by_key, NULL);
}
