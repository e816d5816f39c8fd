#include "trial/control.h"

#include "base/clock.h"
#include "trial/timeouts.h"

#include <inttypes.h>
#include <sys/param.h>

#define MIN_SLOWDOWN (40 * MILLISECOND)
#define MIN_DELAY MILLISECOND /* the tracer's timers are no finer */
/* The C library makes this call first in each new thread and child, which then start in any order.
 */
#define SHUFFLING_RULE "inject=set_robust_list:delay_enter=1us..20ms:count=16"
#define COUNTING_RULE "inject=all:delay_enter=1us:prob=0.000000001"

static int run_slowed(struct trial *trial, struct fault_set *faults, uint64_t delay_ns,
		      struct run_result *out, struct error *err)
{
	struct run_spec spec = {
		.faults = faults,
		.timeouts = golden_timeouts(trial->env, trial->source->policy, true),
		.engine = RUN_ON_PTRACE,
	};

	spec.timeouts.total_ns =
		MIN(spec.timeouts.total_ns, 10 * (SECOND + delay_ns + trial->env->profile_ns +
						  trial->run.stats.duration_ns));
	return scenario_run(trial->scenario, spec, out, err);
}

static void add_rule(struct trial_spec *spec, char *rule)
{
	*VEC_ADD(&spec->faults) =
		(struct fault){ FAULT_CALL, .call = { .rule.text = rule, .spares_loader = true } };
}

static int count_calls(struct trial *trial, uint64_t *calls, struct error *err)
{
	AUTO(trial_spec_free) struct trial_spec spec = { 0 };
	AUTO(fault_set_free) struct fault_set faults = { 0 };
	AUTO(run_result_free) struct run_result run = { 0 };

	add_rule(&spec, xstrdup(COUNTING_RULE));
	if (fault_set_parse(&spec, &faults, err) < 0 ||
	    run_slowed(trial, &faults, 0, &run, err) < 0)
		return -1;
	*calls = MAX(1, run.details.hits.items[0].matched);
	return 0;
}

/* Delays of random length, so that threads overtake one another. */
static char *spreading_rule(uint64_t total_ns, uint64_t calls)
{
	uint64_t mean_ns = MAX(total_ns / calls, MIN_DELAY);

	return xformat("inject=all:delay_enter=1us..%" PRIu64 "us:prob=%.9f", 2 * mean_ns / 1000,
		       MIN(1.0, (double)total_ns / (double)calls / (double)mean_ns));
}

/* The call at which the fault began now only waits, as the program may have done after the fault.
 */
static void turn_into_delay(struct rule *rule, uint64_t delay_ns)
{
	VEC_EACH(poke, &rule->pokes)
		text_free(&poke->bytes);
	VEC_FREE(&rule->pokes);
	rule->condition = CONDITION_NONE;
	rule->result_kind = RESULT_REAL;
	rule->replacement_call = NULL;
	rule->signal = 0;
	rule->short_length = rule->allowance = rule->duration_ns = 0;
	rule->after = rule->reset = false;
	rule->max_faults = 1;
	rule->delayed = true;
	rule->delay_ns[AT_ENTRY] = delay_ns;
	rule->delay_ns[AT_EXIT] = rule->delay_spread_ns[AT_ENTRY] = rule->delay_spread_ns[AT_EXIT] =
		0;
}

static bool is_slowness(const struct rule *rule)
{
	return rule && (rule->delayed || condition_info(rule->condition)->needs_delay ||
			condition_info(rule->condition)->is_silence);
}

static uint64_t wanted_slowdown(const struct trial *trial, size_t fault)
{
	uint64_t took = trial->run.stats.duration_ns, quickest = took;

	VEC_EACH(golden, &trial->scenario->baseline->golden.runs)
		quickest = MIN(quickest, golden->stats.duration_ns);
	/* A control as slow as that would be the fault again, and hide what a timeout makes wrong.
	 */
	if (is_slowness(fault_set_rule(&trial->faults, fault)))
		return MAX((took - quickest) / 4, MIN(took - quickest, MIN_SLOWDOWN));
	return took - quickest;
}

int control_run(struct trial *trial, struct run_result *out, struct error *err)
{
	struct baseline *baseline = trial->scenario->baseline;
	size_t index = run_result_first_fault(&trial->run);
	const struct fault *first = &trial->faults.faults[index];
	uint64_t excess = wanted_slowdown(trial, index), spread = MAX(excess, MIN_SLOWDOWN);
	AUTO(trial_spec_free) struct trial_spec spec = { .seed = ++baseline->controls };
	AUTO(fault_set_free) struct fault_set faults = { 0 };

	if (!baseline->calls && count_calls(trial, &baseline->calls, err) < 0)
		return -1;
	add_rule(&spec, spreading_rule(spread, baseline->calls));
	/* Of two rules for one call, the later one fires. */
	add_rule(&spec, xstrdup(SHUFFLING_RULE));
	if (fault_is_rule(first)) {
		codec_copy(&fault_codec, first, VEC_ADD(&spec.faults));
		spec.faults.items[spec.faults.count - 1].trigger.kind = TRIGGER_START;
	}
	if (fault_set_parse(&spec, &faults, err) < 0)
		return -1;
	if (fault_is_rule(first))
		turn_into_delay(fault_set_rule(&faults, faults.count - 1), excess);
	if (run_slowed(trial, &faults, excess + spread, out, err) < 0)
		return -1;
	if (target_is_server(trial->env->target))
		return golden_check(trial->env->target, out, &(struct error){ 0 }) == 0;
	return out->stats.exited && target_succeeded(trial->env->target, out->stats.wait_status);
}
