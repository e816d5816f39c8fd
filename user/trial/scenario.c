#include "trial/scenario.h"

#include "run/phases.h"
#include "run/rerun_test.h"
#include "run/setup.h"
#include "trial/diagnosis.h"
#include "trial/timeouts.h"

#include <string.h>

#define PID_OFFSET_STEP 5

static const struct phase *find_phase(const struct phase *const *phases, const char *name)
{
	for (; phases && *phases; phases++)
		if (strcmp((*phases)->name, name) == 0)
			return *phases;
	return NULL;
}

static const struct phase *phase_named(const struct trial_source_ops *source, const char *name)
{
	static const struct phase *const shared[] = {
		&phase_set_up,	 &phase_command,    &phase_rerun, &phase_start,
		&phase_workload, &phase_end_faults, &phase_check, &phase_stop,
		&phase_restart,	 &phase_rerun_test, NULL,
	};
	const struct phase *own = find_phase(source->phases, name);

	return own ? own : find_phase(shared, name);
}

static size_t count_phases(const struct phase *const *phases)
{
	size_t count = 0;

	while (phases[count])
		count++;
	return count;
}

static const struct phase **phases_of(const struct trial_source_ops *source,
				      const struct target *target, const struct strings *names,
				      struct error *err)
{
	const struct phase *const *usual = source->default_phases(target);
	size_t count = names->count ? names->count : count_phases(usual);
	AUTO_FREE const struct phase **phases = xcalloc(count + 1, sizeof(*phases));

	for (size_t i = 0; i < count; i++) {
		phases[i] = names->count ? phase_named(source, names->items[i]) : usual[i];
		if (!phases[i]) {
			error_fill(err, EINVAL, "the trial has the unknown phase \"%s\"",
				   names->items[i]);
			return NULL;
		}
	}
	return TAKE(phases);
}

static bool same_phases(const struct phase *const *one, const struct phase *const *other)
{
	for (; *one && *one == *other; one++)
		other++;
	return *one == *other;
}

static struct baseline *find_baseline(struct scenarios *scenarios, size_t workload, bool is_shared)
{
	VEC_EACH(known, &scenarios->list)
		if (is_shared && (*known)->baseline->is_shared && (*known)->workload == workload)
			return (*known)->baseline;
	struct baseline *baseline = NEW(struct baseline);

	baseline->is_shared = is_shared;
	return *VEC_ADD(&scenarios->baselines) = baseline;
}

struct scenario *scenarios_find(struct scenarios *scenarios, const struct trial_source_ops *source,
				const struct trial_spec *spec, struct error *err)
{
	const struct target *target = scenarios->runner->env->target;
	AUTO_FREE const struct phase **phases = phases_of(source, target, &spec->phases, err);
	size_t workload = source->only_workload ? source->only_workload(target) : spec->workload;

	if (!phases)
		return NULL;
	if (workload >= target->workloads.count) {
		error_fill(err, EINVAL, "the target has no workload %zu", workload + 1);
		return NULL;
	}
	VEC_EACH(known, &scenarios->list)
		if ((*known)->source == source && (*known)->workload == workload &&
		    same_phases((*known)->phases, phases))
			return *known;
	struct scenario *scenario = NEW(struct scenario);

	*scenario = (struct scenario){ scenarios, source, workload, .phases = TAKE(phases) };
	scenario->baseline = find_baseline(scenarios, workload,
					   source->shares_baseline && !spec->phases.count &&
						   !target_is_server(target));
	return *VEC_ADD(&scenarios->list) = scenario;
}

void scenarios_free(struct scenarios *scenarios)
{
	VEC_EACH(baseline, &scenarios->baselines) {
		golden_free(&(*baseline)->golden);
		golden_free(&(*baseline)->twice);
		golden_free(&(*baseline)->idle);
		map_free(&(*baseline)->losing_sites, NULL);
		free(*baseline);
	}
	VEC_FREE(&scenarios->baselines);
	VEC_EACH(scenario, &scenarios->list) {
		run_result_free(&(*scenario)->surveyed);
		run_result_free(&(*scenario)->recorded);
		map_free(&(*scenario)->repeated_sites, NULL);
		map_free(&(*scenario)->outcomes, free);
		free((*scenario)->phases);
		free(*scenario);
	}
	VEC_FREE(&scenarios->list);
}

int scenario_run(struct scenario *scenario, struct run_spec spec, struct run_result *out,
		 struct error *err)
{
	const struct trial_source_ops *source = scenario->source;

	spec.env = scenario->owner->runner->env;
	spec.workload = scenario->workload;
	spec.phases = scenario->phases;
	spec.golden = &scenario->baseline->golden;
	spec.usual = spec.golden->runs.count ? spec.golden->runs.items : NULL;
	if (source->configure && source->configure(&scenario->baseline->golden, &spec, err) < 0)
		return -1;
	if (runner_run(scenario->owner->runner, &spec, out, err) < 0)
		return -1;
	run_result_stamp(out);
	return 0;
}

static int run_without_faults(struct scenario *scenario, struct run_spec spec,
			      struct run_result *out, struct error *err)
{
	const struct run_env *env = scenario->owner->runner->env;
	AUTO(fault_set_free) struct fault_set none = { 0 };

	spec.faults = &none;
	spec.timeouts = golden_timeouts(env, scenario->source->policy,
					spec.record & (RECORD_CALLS | RECORD_CUTS));
	/* A second run may rightly never end, as one that waits for a lock does. */
	if (spec.variant == RUN_TWICE)
		spec.timeouts = trial_timeouts(env, scenario->source->policy,
					       &scenario->baseline->golden, true);

	return scenario_run(scenario, spec, out, err);
}

static int run_and_check(struct scenario *scenario, struct run_spec spec, struct run_result *out,
			 struct error *err)
{
	if (run_without_faults(scenario, spec, out, err) < 0)
		return -1;
	return scenario->source->check_golden(scenario->owner->runner->env->target, out, err);
}

/* Returns whether the sandbox has been adapted meanwhile, so that the run may now succeed. */
static bool explain_failure(struct scenario *scenario, struct error *err)
{
	const struct runner *runner = scenario->owner->runner;
	uint64_t copied = runner->sandbox.copied.entries;
	AUTO(failure_log_free) struct failure_log log = { 0 };
	AUTO(run_result_free) struct run_result run = { 0 };
	struct error again;

	/* A run that has met a limit says so itself, and would take as long again. */
	if (err->code == ETIMEDOUT ||
	    run_without_faults(scenario, (struct run_spec){ .failures = &log }, &run, &again) < 0)
		return false;
	diagnose_golden(runner, &run, &log,
			scenario->source->check_golden(runner->env->target, &run, &again) == 0,
			err);
	return runner->sandbox.copied.entries > copied;
}

int scenario_run_golden(struct scenario *scenario, struct run_spec spec, struct run_result *out,
			struct error *err)
{
	while (run_and_check(scenario, spec, out, err) < 0) {
		/* A run for the inputs that fails is followed by a plain one. */
		if (spec.record & RECORD_INPUTS || !explain_failure(scenario, err))
			return -1;
		run_result_free(out);
	}
	return 0;
}

static struct run_spec next_golden_spec(struct scenarios *owner, enum run_variant variant)
{
	return (struct run_spec){
		.engine = owner->runner->env->ebpf ? RUN_ON_EBPF : RUN_ON_PTRACE,
		.pid_offset = owner->golden_count++ % GOLDEN_FIRST_RUNS * PID_OFFSET_STEP,
		.variant = variant,
	};
}

static void pair_variants(struct baseline *baseline)
{
	VEC_EACH(run, &baseline->twice.runs)
		golden_pair_names(&baseline->golden, &run->files, NULL);
}

void scenario_pair_names(const struct scenario *scenario, struct run_result *run)
{
	golden_pair_names(&scenario->baseline->golden, &run->files, &run->details.history);
	golden_pair_names(&scenario->baseline->golden, &run->rerun_files, NULL);
}

int scenario_add_golden(struct scenario *scenario, struct error *err)
{
	AUTO(run_result_free) struct run_result run = { 0 };
	time_t started = time(NULL);

	if (scenario_run_golden(scenario, next_golden_spec(scenario->owner, RUN_AS_USUAL), &run,
				err) < 0) {
		scenario->owner->golden_failed = true;
		return -1;
	}
	golden_add(&scenario->baseline->golden, &run, started);
	golden_learn_names(&scenario->baseline->golden);
	pair_variants(scenario->baseline);
	return 0;
}

int scenario_add_variant(struct scenario *scenario, enum run_variant variant, struct error *err)
{
	AUTO(run_result_free) struct run_result run = { 0 };
	time_t started = time(NULL);

	if (run_without_faults(scenario, next_golden_spec(scenario->owner, variant), &run, err) < 0)
		return -1;
	if (variant == RUN_TWICE) {
		file_set_free(&run.files);
		run.files = run.rerun_files;
		run.rerun_files = (struct file_set){ 0 };
	}
	golden_add(variant == RUN_TWICE ? &scenario->baseline->twice : &scenario->baseline->idle,
		   &run, started);
	pair_variants(scenario->baseline);
	return 0;
}

const struct run_result *scenario_surveyed_golden(struct scenario *scenario, struct error *err)
{
	const struct run_spec spec = { .record = RECORD_FILES | RECORD_CUTS };

	if (scenario->surveyed.stats.duration_ns ||
	    run_without_faults(scenario, spec, &scenario->surveyed, err) == 0)
		return &scenario->surveyed;
	run_result_free(&scenario->surveyed);
	return NULL;
}

static bool has_enough_golden_runs(const struct scenario *scenario)
{
	const struct trial_policy *policy = scenario->source->policy;

	/* The further runs show what varies in the output, which for tests is not compared. */
	return scenario->baseline->golden.runs.count >=
		       (scenario->owner->runner->env->is_test_suite ? 1 : policy->golden_runs) ||
	       (policy->slow_golden_ns &&
		golden_stats(&scenario->baseline->golden).duration_ns >= policy->slow_golden_ns);
}

int scenario_prepare(struct scenario *scenario, struct error *err)
{
	while (!has_enough_golden_runs(scenario))
		if (scenario_add_golden(scenario, err) < 0)
			return -1;
	return 0;
}

const struct run_result *scenario_recorded_golden(struct scenario *scenario, struct error *err)
{
	const struct run_spec spec = { .record = RECORD_CALLS };

	if (!scenario->recorded.stats.duration_ns &&
	    run_without_faults(scenario, spec, &scenario->recorded, err) < 0)
		return NULL;
	return &scenario->recorded;
}
