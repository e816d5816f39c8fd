#include "campaign/mutant_trial.h"

#include "base/clock.h"
#include "campaign/trial.h"
#include "misconf/apply.h"
#include "misconf/observation.h"
#include "observe/failed_call.h"

#include <sys/param.h>
#include <sys/sysinfo.h>

#define GOLDEN_TIME (180 * SECOND)
#define GOLDEN_SUITE_TIME (3600 * SECOND) /* for a script that is waited for */
#define SLOW_GOLDEN (10 * SECOND)	  /* a run that takes longer is not made twice */
#define STRETCH 5			  /* of all limits, for a second run */
#define CRASH_ATTEMPTS 3

/* The `trial` has what its last run showed. */
struct attempt {
	struct trial trial;
	struct json_object *reaction, *record;
};

static void attempt_free(struct attempt *attempt)
{
	trial_free(&attempt->trial);
	json_object_put(attempt->reaction);
	json_object_put(attempt->record);
}

static struct golden_runs *baseline_of(const struct runner *runner)
{
	return &runner->baselines[target_config_workload(runner->setup->target)];
}

/* Scripts have limits of their own, and the run needs room for them all. */
static void allow_for_scripts(const struct target_config *config, struct timeouts *timeouts)
{
	VEC_EACH(script, &config->scripts)
		timeouts->total +=
			timeouts->scale * (script->timeout_ns + config->interval_ns + SECOND) +
			(script->waits ? timeouts->answer : 0);
}

static int play_golden(struct runner *runner, bool with_calls, struct run_result *out,
		       struct error *err)
{
	const struct run_env *setup = runner->setup;
	const struct target *target = setup->target;
	uint64_t usual = target->config.scripts.count ? GOLDEN_SUITE_TIME : GOLDEN_TIME;
	uint64_t total = (setup->limits.time_ns ? setup->limits.time_ns : usual) *
			 (with_calls ? STRETCH : 1);
	struct ruleset none = { 0 };
	struct run_spec play = { .workload = target_config_workload(target),
				 .watch = with_calls ? WATCH_FAILURES : WATCH_DEATHS,
				 .rules = &none,
				 .timeouts = { .total = total,
					       .patience = total,
					       .answer =
						       target_is_server(target) ? total / 2 : total,
					       .grace = target->grace_ns,
					       .scale = with_calls ? STRETCH : 1 } };

	if (with_calls)
		play.golden_steps = json_child(baseline_of(runner)->runs.items[0].details, "steps");
	allow_for_scripts(&target->config, &play.timeouts);
	if (runner_play(runner, &play, out, err) < 0)
		return -1;
	return with_calls ? 0 : reaction_check_golden(target, out, err);
}

static int make_baseline(struct runner *runner, struct error *err)
{
	struct golden_runs *baseline = baseline_of(runner);

	while (baseline->runs.count < 2 && golden_stats(baseline).duration_ns < SLOW_GOLDEN) {
		AUTO(run_result_free) struct run_result run = { 0 };

		if (play_golden(runner, false, &run, err) < 0)
			return -1;
		golden_add(baseline, &run);
	}
	return 0;
}

static struct timeouts timing_of(const struct runner *runner, bool thorough)
{
	const struct target *target = runner->setup->target;
	struct golden_stats usual = golden_stats(baseline_of(runner));
	struct timeouts timeouts = runner_timing(runner, target_config_workload(target), false);

	/* A target that is slow anyway is not held up tenfold by a busy machine. */
	timeouts.answer = MIN(timeouts.answer, 5 * SECOND + 2 * usual.longest_wait_ns);
	if (target->config.scripts.count)
		timeouts.answer = SECOND + 3 * usual.duration_ns;
	timeouts.scale = thorough ? STRETCH : 1;
	timeouts.answer *= timeouts.scale;
	timeouts.not_ready_ns = timeouts.patience * timeouts.scale;
	timeouts.grace = MIN(timeouts.grace, timeouts.not_ready_ns);
	timeouts.patience = timeouts.answer + timeouts.grace;
	if (!runner->setup->limits.time_ns)
		timeouts.total = timeouts.total * timeouts.scale;
	timeouts.detect_deadlock = !thorough && !target->config.scripts.count;
	allow_for_scripts(&target->config, &timeouts);
	return timeouts;
}

/*
 * The kernel refuses a mapping that is larger than the machine's memory. Some allocators get round
 * that, and are killed as they fill it. With this limit they are refused too, and can say why.
 */
static uint64_t data_limit(const struct runner *runner)
{
	uint64_t usual = json_number(baseline_of(runner)->runs.items[0].details, "data");
	struct sysinfo machine;

	if (!usual || sysinfo(&machine) < 0)
		return 0;
	return 2 * usual + (uint64_t)(machine.totalram + machine.totalswap) * machine.mem_unit;
}

static int play_mutant(struct attempt *attempt, bool thorough, bool with_calls, struct error *err)
{
	struct trial *trial = &attempt->trial;
	const struct target *target = trial->runner->setup->target;
	const struct golden_runs *baseline = baseline_of(trial->runner);
	AUTO_JSON struct json_object *golden = reaction_golden(baseline);
	const struct trial_facts facts = { target, baseline, &trial->rules, &trial->run };
	const char *path = NULL, *rule_text = mutant_fault_rule(trial->spec, &path);
	struct run_spec play = { .workload = target_config_workload(target),
				 .watch = with_calls ? WATCH_FAILURES : WATCH_DEATHS,
				 .rules = &trial->rules,
				 .timeouts = timing_of(trial->runner, thorough),
				 .mutant = trial->spec,
				 .data_limit = data_limit(trial->runner),
				 .golden_steps = json_at(golden, 0) };

	if (rule_text) {
		struct rule *rule =
			ruleset_add(&trial->rules, rule_text, SPELLING_EXACT, "mutant", err);

		if (!rule)
			return -1;
		strings_add(&rule->paths, path);
	}
	if (runner_play(trial->runner, &play, &trial->run, err) < 0)
		return -1;
	attempt->reaction = reaction_of(&facts, &trial->judgement.death);
	attempt->record = reaction_judge(target, golden, trial->spec, attempt->reaction);
	trial->judgement.verdict = verdict_named(json_text(attempt->record, "verdict"));
	return 0;
}

static int play_again(struct attempt *attempt, struct error *err)
{
	struct attempt fresh = { .trial = { .runner = attempt->trial.runner,
					    .spec = attempt->trial.spec } };

	attempt_free(attempt);
	*attempt = fresh;
	return play_mutant(attempt, true, false, err);
}

/* Runs it again with every call watched. Sets `repeats` if it is undiagnosed then too. */
static int find_failed_call(struct attempt *attempt, bool *repeats, struct error *err)
{
	struct runner *runner = attempt->trial.runner;
	AUTO(attempt_free)
	struct attempt watched = { .trial = { .runner = runner, .spec = attempt->trial.spec } };
	AUTO(run_result_free) struct run_result golden = { 0 };

	if (play_mutant(&watched, true, true, err) < 0)
		return -1;
	*repeats = watched.trial.judgement.verdict == VERDICT_UNDIAGNOSED;
	if (!*repeats)
		return 0;
	if (!runner->usual_failures) {
		if (play_golden(runner, true, &golden, err) < 0)
			return -1;
		runner->usual_failures = json_object_get(json_child(golden.details, "failures"));
	}
	json_put_string(attempt->record, "failed_call",
			failed_call_pick(json_child(watched.trial.run.details, "failures"),
					 runner->usual_failures,
					 json_text(attempt->trial.spec, "part")));
	return 0;
}

/* A hang or a silent failure may only have lacked time, so each is tried again at once. */
static int settle(struct attempt *attempt, bool *confirmed, struct error *err)
{
	enum verdict first = attempt->trial.judgement.verdict;

	if (first != VERDICT_HANG && first != VERDICT_UNDIAGNOSED)
		return 0;
	if (first == VERDICT_UNDIAGNOSED && find_failed_call(attempt, confirmed, err) < 0)
		return -1;
	if (*confirmed)
		return 0;
	if (play_again(attempt, err) < 0)
		return -1;
	*confirmed = attempt->trial.judgement.verdict == first;
	if (*confirmed)
		return 0;
	json_put_string(attempt->record, "first_verdict", verdict_name(first));
	return attempt->trial.judgement.verdict == VERDICT_UNDIAGNOSED
		       ? find_failed_call(attempt, confirmed, err)
		       : 0;
}

/* More time would change nothing, so one run with it for each finding is enough. */
static bool is_certain_hang(const struct attempt *attempt)
{
	const struct run_result *run = &attempt->trial.run;

	return attempt->trial.judgement.verdict == VERDICT_HANG &&
	       (json_flag(run->details, "dormant") ||
		(run->stats.capped.text[0] && !attempt->trial.runner->setup->limits.time_ns &&
		 run->stats.duration_ns < timing_of(attempt->trial.runner, false).total));
}

static int run_trial(struct runner *runner, struct json_object *spec, struct json_object *before,
		     struct json_object *results, struct error *err)
{
	AUTO(attempt_free) struct attempt attempt = { .trial = { .runner = runner, .spec = spec } };
	bool was_crash = verdict_named(json_text(before, "verdict")) == VERDICT_CRASH;
	bool confirmed = false;

	if (make_baseline(runner, err) < 0 || play_mutant(&attempt, false, false, err) < 0)
		return -1;
	/* A crash may hinge on a race. */
	for (int i = 1;
	     was_crash && i < CRASH_ATTEMPTS && !verdict_severity(attempt.trial.judgement.verdict);
	     i++)
		if (play_again(&attempt, err) < 0)
			return -1;
	if ((before || !is_certain_hang(&attempt)) && settle(&attempt, &confirmed, err) < 0)
		return -1;

	struct json_object *result = json_append(results, json_new_object());

	trial_put_run(&attempt.trial, attempt.record);
	trial_put_output(&attempt.trial, result);
	json_put(result, "record", TAKE(attempt.record));
	json_put(result, "reaction", TAKE(attempt.reaction));
	json_put_bool(result, "confirmed", confirmed);
	return 0;
}

int mutant_task(struct runner *runner, struct json_object *task, struct json_object *result,
		struct error *err)
{
	struct json_object *results = json_put(result, "results", json_new_array());
	struct json_object *specs = json_child(task, "trials");
	AUTO(run_result_free) struct run_result golden = { 0 };

	if (json_child(task, "spec"))
		return run_trial(runner, json_child(task, "spec"), json_child(task, "record"),
				 results, err);
	for (size_t i = 0; i < json_count(specs); i++)
		if (run_trial(runner, json_at(specs, i), NULL, results, err) < 0)
			return -1;
	if (specs)
		return 0;
	if (play_golden(runner, false, &golden, err) < 0)
		return -1;
	json_put(result, "steps", json_object_get(json_child(golden.details, "steps")));
	return 0;
}
