/*
 * Decides whether a call gets a fault. Compiled into the BPF programs, the ptrace engine and the
 * unit tests, each of which defines the sf_host_ functions of call.h.
 */
#pragma once

#include "match_condition.h"

/* One test that lets an ordinary rule skip sf_is_inactive and sf_filters_match. */
SF_INLINE bool sf_has_filters(const struct sf_rule *rule)
{
	return (rule->flags &
		(SF_RULE_ARGS | SF_RULE_COMM | SF_RULE_SITE | SF_RULE_WAITS | SF_RULE_PAUSED)) |
	       rule->fd_kinds | rule->paths | rule->except | sf_has_endpoints(rule);
}

SF_INLINE bool sf_when_matches(struct sf_program *program, const struct sf_rule *rule,
			       struct sf_call *call, __u64 binding)
{
	__u64 count = rule->scope == SF_SCOPE_ALL
			      ? __sync_fetch_and_add(&program->binding_count[binding], 1) + 1
			      : sf_host_count(call, binding, rule->scope);

	if (!count)
		__sync_fetch_and_add(&program->header.losses.uncounted, 1);
	return count >= rule->first && count <= rule->last &&
	       (count - rule->first) % rule->step == 0;
}

/* Counts the call for one rule, and makes that rule the winner if it is due and none has won. */
SF_INLINE void sf_try_binding(struct sf_program *program, struct sf_call *call, __u32 index)
{
	__u64 binding = SF_BELOW(index, SF_MAX_BINDINGS);
	__u64 number = SF_BELOW(program->binding_rule[binding], SF_MAX_RULES);
	struct sf_rule *rule = &program->rules[number];
	struct sf_rule_stats *counts = &program->rule_stats[number];

	if (sf_has_filters(rule)) {
		if (sf_is_inactive(program, rule, call))
			return;
		if (!sf_filters_match(program, rule, call)) {
			__sync_fetch_and_add(&counts->filtered, 1);
			return;
		}
	}
	__u64 earlier = __sync_fetch_and_add(&counts->matched, 1);

	if (rule->flags & SF_RULE_COUNTED && !sf_when_matches(program, rule, call, binding))
		return;
	/*
	 * The draw uses the rule's count. With a per-thread count, all children of a server would
	 * draw the same values.
	 */
	if (rule->flags & SF_RULE_PROBABILITY && sf_mix(rule->seed, earlier) >= rule->threshold)
		return;
	if (rule->max_faults && counts->fired >= rule->max_faults)
		return;
	if (rule->short_length && sf_host_length(call) <= rule->short_length)
		return;
	if (call->winner != SF_NO_RULE)
		__sync_fetch_and_add(&counts->shadowed, 1);
	else
		sf_fire(rule, counts, call, number);
}

SF_GLOBAL int sf_try_one_of_many(struct sf_program *program, struct sf_call *call, __u32 index)
{
	if (program && call)
		sf_try_binding(program, call, index);
	return 0;
}

SF_INLINE bool sf_binds_condition(const struct sf_program *program, __u32 index)
{
	if (!SF_USES(SF_FEATURE_CONDITIONS))
		return false;
	return program->binding_test[SF_BELOW(index, SF_MAX_BINDINGS)] != SF_TEST_NEVER;
}

/*
 * Returns the rule that fires, or SF_NO_RULE. `call` has its index and arguments and is otherwise
 * zero. No call has more than `max` bindings.
 */
SF_INLINE int sf_match(struct sf_program *program, struct sf_call *call, __u32 max)
{
	const struct sf_call_info *info = sf_info(program, call);

	call->winner = SF_NO_RULE;
	/* One rule on each call is the usual case, and needs neither a loop nor a function call. */
	if (max == 1 && !SF_USES(SF_FEATURE_CONDITIONS)) {
		if (info->bindings)
			sf_try_binding(program, call, info->first_binding);
		return call->winner;
	}
	/* Neither of these calls the other, since eBPF allows only eight frames. */
	for (__u32 i = 0; i < max && i < info->bindings; i++)
		if (sf_binds_condition(program, info->first_binding + i))
			sf_try_condition(program, call, info->first_binding + i);
		else
			sf_try_one_of_many(program, call, info->first_binding + i);
	return call->winner;
}
