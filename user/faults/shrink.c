#include "faults/shrink.h"

#include "faults/condition_plan.h"
#include "faults/grouping.h"
#include "faults/profiled_run.h"
#include "faults/site_fault.h"

#define SPIN_FAULTS 50

/* What a run of other faults gave. */
struct outcome {
	uint64_t effect;
	struct finding_keys keys;
};

/* Many trials shrink to the same faults, so a worker runs those once. NULL on an error. */
static const struct outcome *outcome_of(const struct trial *trial, const struct trial_spec *spec,
					const struct backtrace *stack, struct error *err)
{
	struct map *known = &trial->scenario->outcomes;
	uint64_t key = trial_spec_key(spec);
	AUTO(trial_close) struct trial other = { 0 };

	if (map_get(known, key))
		return map_get(known, key);
	if (trial_open(&other, trial->scenario->owner, trial->source, spec, err) < 0 ||
	    trial_run(&other, (struct run_options){ 0 }, err) < 0)
		return NULL;
	if (stack) {
		backtrace_free(&other.result.stack);
		other.result.stack = backtrace_copy(stack);
	}
	const struct outcome outcome = { hash_effect(&other.result),
					 call_finding_keys(&other.result) };

	map_put(known, key, xmemdup(&outcome, sizeof(outcome)));
	return map_get(known, key);
}

static struct trial_spec without_fault(const struct trial_spec *spec, size_t dropped)
{
	struct trial_spec fewer = { .source = xstrdup(spec->source),
				    .workload = spec->workload,
				    .seed = spec->seed };

	for (size_t i = 0; i < spec->faults.count; i++) {
		if (i == dropped)
			continue;
		struct fault *fault = VEC_ADD(&fewer.faults);
		struct trigger *trigger = &fault->trigger;

		codec_copy(&fault_codec, &spec->faults.items[i], fault);
		if (trigger->kind == TRIGGER_AFTER_FAULT && trigger->fault == dropped) {
			trigger->kind = spec->faults.items[dropped].trigger.kind;
			trigger->fault = spec->faults.items[dropped].trigger.fault;
		} else if (trigger->fault > dropped) {
			trigger->fault--;
		}
	}
	return fewer;
}

/* The last fault is needed, since the others alone gave no finding. */
int shrink_faults(const struct trial *trial, struct trial_specs *out, struct error *err)
{
	for (size_t i = 0; i + 1 < trial->spec->faults.count; i++) {
		AUTO(trial_spec_free) struct trial_spec fewer = without_fault(trial->spec, i);
		const struct outcome *outcome = outcome_of(trial, &fewer, NULL, err);

		if (!outcome)
			return -1;
		if (outcome->effect == hash_effect(&trial->result))
			*VEC_ADD(&out->list) = trial_spec_copy(&fewer);
	}
	return 0;
}

static const struct outcome *begin_at(const struct trial *trial, const struct profile *profile,
				      const struct faulted_site *hit, struct error *err)
{
	const struct rule_spec *filters = &trial->spec->faults.items[0].call.rule;
	const struct rule *rule = fault_set_rule(&trial->faults, 0);
	const struct site *site = &profile->sites.items[hit->site];
	const struct site_call sample = { .path = hit->path };
	AUTO_FREE char *size =
		hit->short_length ? xformat(":after=%" PRIu64, hit->short_length) : NULL;
	AUTO(site_action_free)
	struct site_action action = {
		.kind = FAULT_CONDITION,
		.text = xformat("condition=%s%s", condition_info(rule->condition)->name,
				or_empty(size)),
		.sample = &sample,
	};
	AUTO(trial_spec_free)
	struct trial_spec spec = site_trial(
		profile, site, site_fault(profile, site, &action, hit->number, hit->number));

	spec.workload = trial->spec->workload;
	spec.faults.items[0].call.spares_runtime = rule->spares_runtime;
	strings_add_all(&spec.faults.items[0].call.rule.paths, &filters->paths);
	strings_add_all(&spec.faults.items[0].call.rule.except, &filters->except);
	return outcome_of(trial, &spec, &site->stack, err);
}

/* Keeps the hits at which the plan could begin the condition too. Returns how many those are. */
static size_t golden_hits(const struct trial *trial, const struct profiler *seen,
			  const struct faulted_site **out)
{
	enum condition condition = fault_set_rule(&trial->faults, 0)->condition;
	size_t count = 0;

	VEC_EACH(hit, &seen->faulted) {
		const struct site *site = &seen->profile.sites.items[hit->site];

		if (site_is_golden(trial, site) && !site_is_loader(site) && !site->runtime_calls &&
		    !site->in_launcher && !condition_races_at(condition, site))
			out[count++] = hit;
	}
	return count;
}

static void join_finding(struct trial_result *result, const struct finding_keys *keys)
{
	result->simpler_code = xstrdup(keys->code);
	result->simpler_file = keys->file[0] ? xstrdup(keys->file) : NULL;
}

/* A program that spins does so at the call that keeps failing, wherever the condition began. */
static bool join_spin(struct trial *trial, const struct profiler *seen)
{
	const struct faulted_site *most = NULL;
	struct trial_result there = { .verdict = trial->result.verdict };

	VEC_EACH(hit, &seen->faulted)
		if (hit->count >= SPIN_FAULTS && (!most || hit->count > most->count + 1))
			most = hit;
	if (!most || (there.verdict != VERDICT_DEGRADED && there.verdict != VERDICT_HANG))
		return false;
	const struct site *site = &seen->profile.sites.items[most->site];

	there.stack = site->stack;
	there.call.syscall = (char *)site->call->name;
	there.call.path = most->path ? (char *)display_path(trial->env->target, most->path) : NULL;

	const struct finding_keys keys = call_finding_keys(&there);

	join_finding(&trial->result, &keys);
	return true;
}

/* Beginning earlier only adds faults, so a binary search finds the last site that will do. */
int shrink_condition(struct trial *trial, struct error *err)
{
	AUTO(run_result_free) struct run_result run = { 0 };
	const struct profiler *seen = trial_profile(trial, 0, &run, err);

	if (!seen)
		return -1;
	if (join_spin(trial, seen))
		return 0;
	AUTO_FREE const struct faulted_site **hits = xcalloc(seen->faulted.count, sizeof(*hits));
	const struct outcome *latest = NULL;
	uint64_t own = fault_set_rule(&trial->faults, 0)->site.id;
	size_t high = golden_hits(trial, seen, hits);
	size_t low = high && seen->profile.sites.items[hits[0]->site].key.id == own;

	while (low < high) {
		size_t middle = (low + high) / 2;
		const struct outcome *outcome = begin_at(trial, &seen->profile, hits[middle], err);

		if (!outcome)
			return -1;
		if (outcome->effect != hash_effect(&trial->result)) {
			high = middle;
			continue;
		}
		latest = outcome;
		low = middle + 1;
	}
	if (latest)
		join_finding(&trial->result, &latest->keys);
	return 0;
}
