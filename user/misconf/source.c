/* The source of trials that make one option of a configuration wrong. */
#include "base/clock.h"
#include "misconf/apply.h"
#include "misconf/describe.h"
#include "misconf/grouping.h"
#include "misconf/oracles.h"
#include "misconf/plan.h"
#include "misconf/run.h"
#include "misconf/verdict.h"
#include "observe/failed_call.h"
#include "trial/record.h"
#include "trial/timeouts.h"
#include "trial/trial.h"

#include <sys/sysinfo.h>

static const struct trial_policy policy = {
	.golden_runs = 2,
	.slow_golden_ns = 10 * SECOND,
	.golden_timeout_ns = 180 * SECOND,
	.confirm_scale = 5,
	.permanent_faults = true,
	.runs_scripts = true,
	.ptrace_only = true,
};

static const struct codec golden_outputs_codec = LIST_CODEC(&step_outputs_codec);

static const struct config_run_data *data_of(const struct run_result *run)
{
	return run->extension;
}

static void identify(const struct plan_options *options, struct manifest *manifest)
{
	const struct misconf_plan *plan = options->prepared;

	manifest->configuration = plan->digest;
	VEC_EACH(spec, &plan->trials.list)
		manifest->mutants = trial_spec_digest(manifest->mutants, spec);
}

static int add_plan(const struct plan_request *request, const struct plan_sink *sink,
		    struct error *err)
{
	const struct misconf_plan *plan = request->options->prepared;

	if (request->round != ROUND_FIRST)
		return 0;
	VEC_EACH(site, &plan->sites)
		if (sink->add_site(sink->context, site - plan->sites.items, &option_site_codec,
				   site, site->has_trials ? NULL : "no_fault", err) < 0)
			return -1;
	VEC_EACH(spec, &plan->trials.list)
		if (sink->add_trial(sink->context, spec, err) < 0)
			return -1;
	VEC_EACH(entry, &plan->undrawn.list)
		if (sink->undrawn)
			subject_counts_add(sink->undrawn, entry->subject, entry->count);
	return 0;
}

static char *explain_no_fault(const char *site_json, UNUSED const struct plan_options *options)
{
	struct option_site site = { 0 };

	codec_parse(&option_site_codec, site_json, &site);

	char *why = site.why ? xformat("No mutant can be made: %s.", site.why)
			     : xstrdup("The chosen generators and mutants have none for its type "
				       "and value.");

	codec_free(&option_site_codec, &site);
	return why;
}

/*
 * The kernel rejects a mapping that is larger than the machine's memory. Some allocators get round
 * that, and are killed as they fill it. With this limit they are rejected too, and can say why.
 */
static uint64_t data_limit(uint64_t golden_bytes)
{
	struct sysinfo machine;

	if (!golden_bytes || sysinfo(&machine) < 0)
		return 0;
	return 2 * golden_bytes +
	       (uint64_t)(machine.totalram + machine.totalswap) * machine.mem_unit;
}

static int add_fixture_rule(struct fault_set *faults, struct error *err)
{
	const char *path = NULL, *text = mutant_fault_rule(&faults->faults[0].config, &path);

	if (!text || faults->rules.rules.count)
		return 0;
	struct rule *rule = ruleset_add(&faults->rules, text, SPELLING_EXACT, "mutant", err);

	if (!rule)
		return -1;
	strings_add(&rule->paths, path);
	return 0;
}

static int configure(const struct golden_runs *golden, struct run_spec *spec, struct error *err)
{
	bool is_golden = !spec->faults->count && !(spec->record & RECORD_CALLS);

	spec->extension =
		config_run_extension(is_golden ? NULL : &data_of(golden->runs.items)->steps);
	/* A setting may well make a server close connections between requests. */
	spec->reconnect = true;
	spec->collect_output = true;
	if (!spec->faults->count)
		return 0;
	spec->data_limit = data_limit(data_of(golden->runs.items)->data_bytes);
	return add_fixture_rule(spec->faults, err);
}

static int find_failed_call(struct trial *trial, struct error *err)
{
	const struct run_result *golden = scenario_recorded_golden(trial->scenario, err);

	if (!golden)
		return -1;
	trial->result.config.failed_call = copy_or_null(failed_call_pick(
		&data_of(&trial->run)->failed_calls, &data_of(golden)->failed_calls,
		or_empty(trial->faults.faults[0].config.part)));
	return 0;
}

static int judge(struct trial *trial, struct error *err)
{
	const struct judge_input input = trial_judge_input(trial);
	const struct process_exit *crashed = find_unexpected_signal(&input);
	AUTO(misconf_observation_free)
	struct misconf_observation observation = misconf_observe(&input, crashed);
	struct golden_outputs borrowed = { 0 };

	VEC_EACH(golden, &input.golden->runs)
		*VEC_ADD(&borrowed.runs) = data_of(golden)->steps;
	config_verdict(input.target, &borrowed, &trial->faults.faults[0].config, &observation,
		       &trial->result);
	VEC_FREE(&borrowed.runs);
	trial->result.observation = codec_print(&misconf_observation_codec, &observation);
	record_stacks(&trial->run, crashed, &trial->result);
	if (trial->result.verdict == VERDICT_UNDIAGNOSED &&
	    data_of(&trial->run)->failed_calls.count)
		return find_failed_call(trial, err);
	return 0;
}

/* More time would change nothing after a deadlock, or after a limit other than the timeout. */
static bool is_certain_hang(const struct trial *trial)
{
	const struct run_stats *stats = &trial->run.stats;

	return data_of(&trial->run)->deadlocked ||
	       (symptom_text(stats, SYMPTOM_LIMIT) && !trial->env->limits.time_ns &&
		stats->duration_ns < trial_timeouts(trial->env, &policy,
						    &trial->scenario->baseline->golden, false)
					     .total_ns);
}

/* Each mutant's verdict is a result of its own, and these two may only have lacked time. */
static bool needs_confirming(const struct trial *trial)
{
	return trial->result.verdict == VERDICT_UNDIAGNOSED ||
	       (trial->result.verdict == VERDICT_HANG && !is_certain_hang(trial));
}

/* The calls that fail show what the target should have said. */
static unsigned rerun_record(enum verdict verdict)
{
	return verdict == VERDICT_UNDIAGNOSED ? RECORD_CALLS : 0;
}

static char *save_golden(const struct run_result *run)
{
	struct step_outputs borrowed = data_of(run)->steps;

	return codec_print(&golden_outputs_codec, &(struct golden_outputs){ { &borrowed, 1, 1 } });
}

static void golden_outputs_free(struct golden_outputs *golden)
{
	codec_free(&golden_outputs_codec, golden);
}

static int check_saved_golden(const struct target *target, const char *saved, struct error *err)
{
	AUTO(golden_outputs_free) struct golden_outputs golden = { 0 };

	codec_parse(&golden_outputs_codec, saved, &golden);
	VEC_EACH(steps, &golden.runs)
		if (oracles_check_golden(target, steps, err) < 0)
			return -1;
	return 0;
}

static void rejudge(const struct target *target, const char *saved, const struct trial_spec *spec,
		    struct trial_result *result)
{
	AUTO(misconf_observation_free) struct misconf_observation observation = { 0 };
	AUTO(golden_outputs_free) struct golden_outputs golden = { 0 };

	codec_parse(&misconf_observation_codec, or_empty(result->observation), &observation);
	codec_parse(&golden_outputs_codec, saved, &golden);
	config_verdict(target, &golden, &spec->faults.items[0].config, &observation, result);
}

const struct trial_source_ops config_source = {
	.name = CONFIG_SOURCE,
	.campaign_kind = CAMPAIGN_MISCONF,
	.policy = &policy,
	.describe = &config_description,
	.identify = identify,
	.only_workload = target_config_workload,
	.plan = add_plan,
	.explain_no_fault = explain_no_fault,
	.default_phases = config_default_phases,
	.configure = configure,
	.check_golden = config_check_golden,
	.judge = judge,
	.needs_confirming = needs_confirming,
	.rerun_record = rerun_record,
	.finding_keys = config_finding_keys,
	.save_golden = save_golden,
	.check_saved_golden = check_saved_golden,
	.rejudge = rejudge,
};
