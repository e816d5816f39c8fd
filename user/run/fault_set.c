#include "run/fault_set.h"

/* The matcher itself starts a rule that waits for another rule. Any other waits for a phase. */
static void set_trigger(const struct fault_set *set, const struct trigger *trigger,
			struct rule *rule)
{
	if (trigger->kind == TRIGGER_AFTER_FAULT && set->rule_of[trigger->fault] != NO_RULE)
		rule->after_rule = set->rule_of[trigger->fault] + 1;
	else
		rule->paused = trigger->kind != TRIGGER_START;
}

int fault_set_parse(const struct trial_spec *spec, struct fault_set *out, struct error *err)
{
	out->faults = spec->faults.items;
	out->count = spec->faults.count;
	out->rule_of = xcalloc(out->count, sizeof(*out->rule_of));
	out->rules.seed = spec->seed;
	for (size_t i = 0; i < out->count; i++) {
		const struct fault *fault = &out->faults[i];

		if (fault->trigger.kind == TRIGGER_AFTER_FAULT && fault->trigger.fault >= i)
			return error_set(err, "fault %zu does not wait for an earlier fault",
					 i + 1);
		out->rule_of[i] = fault_rule(fault) ? out->rules.rules.count : NO_RULE;
		if (out->rule_of[i] == NO_RULE)
			continue;
		struct rule *rule =
			ruleset_add(&out->rules, fault_rule(fault), SPELLING_LOOSE, "rule", err);

		if (!rule)
			return -1;
		if (fault_is_rule(fault)) {
			out->rules.start.after_loader |= fault->call.spares_loader;
			rule->spares_runtime = fault->call.spares_runtime;
			strings_add_all(&rule->paths, &fault->call.rule.paths);
			strings_add_all(&rule->except, &fault->call.rule.except);
		}
		set_trigger(out, &fault->trigger, rule);
	}
	return 0;
}

struct rule *fault_set_rule(const struct fault_set *set, size_t fault)
{
	return set->rule_of[fault] == NO_RULE ? NULL : &set->rules.rules.items[set->rule_of[fault]];
}

bool fault_set_ends_with(const struct fault_set *set, size_t fault)
{
	return fault + 1 == set->count || set->faults[set->count - 1].trigger.kind == TRIGGER_START;
}

void fault_set_free(struct fault_set *set)
{
	free(TAKE(set->rule_of));
	ruleset_free(&set->rules);
}
