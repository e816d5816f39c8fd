/* Whether a rule may fire, and what is counted when it does. */
#pragma once

#include "call.h"

/* Whether the rule is paused, or still waits for its trigger to fire on an earlier call. */
SF_INLINE bool sf_is_inactive(const struct sf_program *program, const struct sf_rule *rule,
			      const struct sf_call *call)
{
	if (!(rule->flags & SF_RULE_WAITS) || rule->flags & SF_RULE_PAUSED)
		return rule->flags & SF_RULE_PAUSED;
	__u64 fired = program->rule_stats[SF_BELOW(rule->trigger, SF_MAX_RULES)].fired;

	return fired <= (call->winner == rule->trigger);
}

SF_INLINE void sf_fire(const struct sf_rule *rule, struct sf_rule_stats *counts,
		       struct sf_call *call, __u64 number)
{
	if (__sync_fetch_and_add(&counts->fired, 1) < rule->max_faults || !rule->max_faults)
		call->winner = (__s32)number;
	else
		__sync_fetch_and_sub(&counts->fired, 1);
}
