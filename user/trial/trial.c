#include "trial/trial.h"

#include "model/fault_aim.h"
#include "trial/record.h"
#include "trial/timeouts.h"

#include <errno.h>

static unsigned source_record(const struct trial *trial)
{
	return trial->source->record ? trial->source->record(trial) : 0;
}

static int pick_engine(struct trial *trial, struct error *err)
{
	const struct run_env *env = trial->env;

	/* Only a tracer sees a call's file before and after the call, and follows the loader. */
	if (source_record(trial) & RECORD_FILES ||
	    (trial->faults.rules.start.after_loader && env->choice < ENGINE_EBPF))
		return 0;
	VEC_EACH(rule, &trial->faults.rules.rules) {
		if (!rule_prefers_ptrace(rule) || (env->choice >= ENGINE_EBPF && !rule->has_site))
			continue;
		return env->choice < ENGINE_EBPF
			       ? 0
			       : error_code(err, EOPNOTSUPP, "eBPF does not support %s",
					    rule_prefers_ptrace(rule));
	}
	trial->use_ebpf = env->ebpf;
	VEC_EACH(rule, &trial->faults.rules.rules)
		if (trial->use_ebpf && engine_accepts(env->ebpf, rule, err) < 0)
			trial->use_ebpf = false;
	if (trial->use_ebpf || env->choice < ENGINE_EBPF)
		return 0;
	err->code = EOPNOTSUPP;
	return -1;
}

int trial_open(struct trial *trial, struct scenarios *scenarios,
	       const struct trial_source_ops *source, const struct trial_spec *spec,
	       struct error *err)
{
	trial->spec = spec;
	trial->source = source;
	trial->env = scenarios->runner->env;
	trial->scenario = scenarios_find(scenarios, source, spec, err);
	if (!trial->scenario || fault_set_parse(spec, &trial->faults, err) < 0)
		return -1;
	return pick_engine(trial, err);
}

void trial_close(struct trial *trial)
{
	fault_set_free(&trial->faults);
	run_result_free(&trial->run);
	trial_result_free(&trial->result);
}

bool trial_needs_fresh_run(const struct trial *trial, const struct golden_runs *runs)
{
	return trial->is_confirming || !golden_is_steady(runs, time(NULL));
}

struct judge_input trial_judge_input(const struct trial *trial)
{
	return (struct judge_input){ trial->env->target, &trial->scenario->baseline->golden,
				     &trial->faults.rules, &trial->run, trial->env->is_test_suite };
}

/* The plan knows where a trial's only fault is if that is at a site, so no event need tell. */
static unsigned usual_record(const struct trial_spec *spec)
{
	return RECORD_STACKS | (spec->has_site && spec->faults.count == 1 ? 0 : RECORD_FAULTS);
}

int trial_run_once(struct trial *trial, struct run_options options, struct error *err)
{
	struct scenario *scenario = trial->scenario;

	if (scenario_prepare(scenario, err) < 0)
		return -1;
	const struct run_spec spec = {
		.faults = &trial->faults,
		.timeouts = trial_timeouts(trial->env, trial->source->policy,
					   &scenario->baseline->golden, options.extended),
		.record = (options.record ? options.record : usual_record(trial->spec)) |
			  source_record(trial) | (options.extended ? RECORD_LINES : 0) |
			  (options.with_history
				   ? RECORD_FILES | RECORD_FILE_DETAILS | RECORD_FILE_STACKS
				   : 0),
		.engine = options.prefix ? RUN_UNTRACED
			  : trial->use_ebpf && !options.on_ptrace && !options.with_history
				  ? RUN_ON_EBPF
				  : RUN_ON_PTRACE,
		.prefix = options.prefix,
		.extract = options.extract,
		.keep_as = options.keep_as,
		.golden_fd_count = golden_stats(&scenario->baseline->golden).descriptors,
	};

	run_result_free(&trial->run);
	trial_result_free(&trial->result);
	trial->needs_history = trial->may_be_timing = false;
	trial->is_confirming = options.extended;
	if (scenario_run(scenario, spec, &trial->run, err) < 0)
		return -1;
	scenario_pair_names(scenario, &trial->run);
	record_spec(trial->spec, &trial->result);
	record_run(trial->env->target, &trial->run, &trial->result);
	return trial->source->judge(trial, err);
}

/*
 * Variable-length arrays can move a site's frames to where no golden run had them. Then only
 * unwinding can find the site. Returns whether any rule now needs that.
 */
static bool drop_missed_layouts(struct trial *trial)
{
	bool dropped = false;

	for (size_t i = 0; i < trial->faults.count && trial->env->choice < ENGINE_EBPF; i++) {
		const struct fault_hits *hits = &trial->run.details.hits.items[i];
		struct rule *rule = fault_set_rule(&trial->faults, i);

		if (!rule || !rule->site.layouts.count || hits->fired || !hits->filtered ||
		    (rule->condition && hits->matched))
			continue;
		AUTO_FREE char *with_layouts = rule->text;

		rule->text = rule_display_text(with_layouts);
		site_key_free(&rule->site);
		dropped = true;
	}
	return dropped;
}

static bool lacks_ptrace(const struct trial *trial)
{
	return trial->run.stats.has_unmatched_calls && trial->env->choice < ENGINE_EBPF;
}

/* The first result holds if ptrace disturbs the target so that it never meets the fault. */
static int run_with_history(struct trial *trial, struct run_options options, struct error *err)
{
	AUTO(trial_result_free) struct trial_result first = trial->result;

	trial->result = (struct trial_result){ 0 };
	options.with_history = true;
	if (trial_run_once(trial, options, err) < 0)
		return -1;
	if (trial->result.verdict == VERDICT_NOT_TRIGGERED) {
		struct trial_result second = trial->result;

		trial->result = first;
		first = second;
	}
	return 0;
}

/* Only a command that is under ptrace anyway, and only for a fault with a place of its own. */
static bool may_begin_with_history(const struct trial *trial, const struct fault_aim *aim)
{
	return !target_is_server(trial->env->target) && !trial->use_ebpf &&
	       !trial->env->is_test_suite && (aim->has_site || source_record(trial) & RECORD_FILES);
}

int trial_run(struct trial *trial, struct run_options options, struct error *err)
{
	struct map *losing = &trial->scenario->baseline->losing_sites;
	const struct fault_aim aim = trial->spec->faults.count
					     ? fault_aim(trial->spec->faults.items)
					     : (struct fault_aim){ 0 };

	/* Where one fault has lost data, the next is likely to. This saves it a second run. */
	options.with_history |= map_get(losing, aim.site_id) && may_begin_with_history(trial, &aim);
	if (trial_run_once(trial, options, err) < 0)
		return -1;
	while (lacks_ptrace(trial) || drop_missed_layouts(trial)) {
		trial->use_ebpf = false;
		if (trial_run_once(trial, options, err) < 0)
			return -1;
	}
	if (trial->run.stats.has_unmatched_calls)
		strings_add(
			&trial->result.not_covered,
			"eBPF could not read some file names or socket addresses, so those calls "
			"got no fault; --engine auto repeats such a trial under ptrace");
	if (!trial->needs_history || options.with_history)
		return 0;
	if (run_with_history(trial, options, err) < 0)
		return -1;
	if (verdict_is_about_data(trial->result.verdict))
		map_put(losing, aim.site_id, losing);
	return 0;
}

bool trial_repeat(struct trial *trial, struct run_options options, struct trial_result *again)
{
	struct trial_result kept = trial->result;

	trial->result = (struct trial_result){ 0 };
	bool ran = trial_run_once(trial, options, &(struct error){ 0 }) == 0;

	*again = trial->result;
	trial->result = kept;
	return ran && again->verdict == kept.verdict;
}

void trial_add_missing_stacks(struct trial *trial)
{
	enum verdict verdict = trial->result.verdict;
	AUTO(trial_result_free) struct trial_result again = { 0 };
	bool lacks_stack = verdict == VERDICT_CRASH ||
			   (usual_record(trial->spec) | source_record(trial)) & RECORD_FAULTS;

	if (trial->use_ebpf && trial_result_is_finding(&trial->result) && lacks_stack &&
	    trial_repeat(trial, (struct run_options){ .on_ptrace = true }, &again))
		record_take_stacks(&trial->result, &again);
}
