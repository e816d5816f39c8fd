#include "run/injection.h"

static bool is_counted_by_source(const struct run *run, size_t fault)
{
	return run->spec->extension.count && run->spec->faults->rule_of[fault] == NO_RULE;
}

uint64_t run_fired(const struct run *run)
{
	/* What strace does cannot be counted from here. */
	uint64_t fired =
		run->engine ? engine_fired_total(run->engine, &run->spec->faults->rules) : 1;

	for (size_t i = 0; i < run->spec->faults->count; i++)
		if (is_counted_by_source(run, i))
			fired += run->spec->extension.count(run, i).fired;
	return fired;
}

static struct rule_counts counts_of(const struct run *run, size_t fault)
{
	if (is_counted_by_source(run, fault))
		return run->spec->extension.count(run, fault);
	return run->engine ? engine_rule_counts(run->engine, run->spec->faults->rule_of[fault])
			   : (struct rule_counts){ .fired = run_fired(run) };
}

void run_count_hits(struct run *run, const char *step)
{
	const struct fault_set *set = run->spec->faults;

	if (run->spec->engine == RUN_ON_EBPF && run->engine)
		run->stats->has_unmatched_calls = engine_losses(run->engine).unreadable ||
						  engine_losses(run->engine).unknown_ends;
	/* The events tell in which order the faults fired. */
	if (run->engine && set->count > 1)
		engine_flush(run->engine);
	for (size_t i = 0; i < set->count; i++) {
		struct fault_hits *hits = &run->recorder.details.hits.items[i];

		if (set->rule_of[i] == NO_RULE && !is_counted_by_source(run, i))
			continue;
		struct rule_counts counts = counts_of(run, i);

		recorder_count_fired(&run->recorder, i, counts.fired);
		hits->matched = counts.matched;
		hits->filtered = counts.filtered;
		if (hits->fired && !hits->step)
			hits->step = copy_or_null(step);
	}
}

bool run_is_untriggered(struct run *run)
{
	const struct fault_set *set = run->spec->faults;

	run_count_hits(run, NULL);
	for (size_t i = 0; i < set->count; i++)
		if (run->waiting[i] && set->faults[i].trigger.kind == TRIGGER_PHASE)
			return false;
	return set->count && !run->armed && !run->recorder.faults_fired;
}

void run_begin_fault(struct run *run, size_t fault)
{
	size_t rule = run->spec->faults->rule_of[fault];

	run->waiting[fault] = false;
	if (rule == NO_RULE || !run->engine)
		return;
	engine_pause_rule(run->engine, rule, false);
	/* The rules that wait for this one were paused if the faults ended before it began. */
	for (size_t later = fault + 1; later < run->spec->faults->count; later++) {
		const struct rule *waiter = fault_set_rule(run->spec->faults, later);

		if (waiter && waiter->after_rule == rule + 1)
			run_begin_fault(run, later);
	}
	if (!run->armed)
		engine_arm(run->engine);
	run->armed = true;
	run->recorder.faults_ended = false;
}

void run_disarm(struct run *run)
{
	if (run->engine && run->armed) {
		engine_disarm(run->engine);
		/* They must stay ended when a later fault arms the engine again. */
		for (size_t rule = 0; rule < run->rule_count; rule++)
			engine_pause_rule(run->engine, rule, true);
	}
	if (run->spec->extension.end)
		run->spec->extension.end(run);
	run->armed = false;
	run->recorder.faults_ended = true;
}
