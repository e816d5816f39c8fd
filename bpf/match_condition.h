/* When a condition begins and ends, and which calls it concerns meanwhile. */
#pragma once

#include "filters.h"
#include "firing.h"

/* Of sendfile, splice and copy_file_range, the descriptor that they read from; else SF_ARGS. */
SF_INLINE __u32 sf_source_arg(const struct sf_call_info *info)
{
	return info->args[2] == 'f' ? 0 : info->args[1] == 'f' ? 1 : SF_ARGS;
}

SF_INLINE void sf_ignore_args(struct sf_call *call, __u8 bits)
{
	if (call->ignored_args != bits)
		call->paths = call->paths_known = 0;
	call->ignored_args = bits;
}

/* A copy needs space, and the right to write, only where it writes. */
SF_INLINE bool sf_condition_concerns(struct sf_program *program, struct sf_rule *rule,
				     struct sf_call *call, enum sf_test test)
{
	__u32 source = sf_source_arg(sf_info(program, call));

	if (!sf_args_pass(test, call->args))
		return false;
	if (source < SF_ARGS && (test == SF_TEST_GROWS_FILE || test == SF_TEST_WRITES_FILE))
		sf_ignore_args(call, 1 << source);
	bool concerns = sf_filters_match(program, rule, call);

	sf_ignore_args(call, 0);
	return concerns;
}

/* A condition begins at the call that when= and site= choose, and then holds at every site. */
SF_GLOBAL int sf_try_condition(struct sf_program *program, struct sf_call *call, __u32 index)
{
	if (!SF_USES(SF_FEATURE_CONDITIONS) || !program || !call)
		return 0;
	__u64 binding = SF_BELOW(index, SF_MAX_BINDINGS);
	__u64 number = SF_BELOW(program->binding_rule[binding], SF_MAX_RULES);
	struct sf_rule *rule = &program->rules[number];
	struct sf_rule_stats *counts = &program->rule_stats[number];
	enum sf_test test = program->binding_test[binding];
	bool awaits_site = !counts->began_ns && rule->flags & SF_RULE_SITE;

	if (sf_is_inactive(program, rule, call))
		return 0;
	if (awaits_site ? !sf_place_matches(program, rule, call)
			: !sf_condition_concerns(program, rule, call, test)) {
		__sync_fetch_and_add(&counts->filtered, 1);
		return 0;
	}
	__u64 earlier = __sync_fetch_and_add(&counts->matched, 1);

	if (!counts->began_ns && earlier + 1 < rule->first)
		return 0;
	if (!counts->began_ns)
		counts->began_ns = sf_host_now();
	else if (rule->duration_ns && sf_host_now() >= counts->began_ns + rule->duration_ns)
		return 0;
	if ((awaits_site && !sf_condition_concerns(program, rule, call, test)) ||
	    (rule->flags & SF_RULE_PROBABILITY && sf_mix(rule->seed, earlier) >= rule->threshold) ||
	    (rule->max_faults && counts->fired >= rule->max_faults))
		return 0;
	if (call->winner != SF_NO_RULE)
		__sync_fetch_and_add(&counts->shadowed, 1);
	else if (sf_host_meets(program, call, number, test))
		sf_fire(rule, counts, call, number);
	return 0;
}
