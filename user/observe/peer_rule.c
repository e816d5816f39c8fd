#include "observe/peer_rule.h"

enum effect peer_rule_effect(const struct peer_rule *rule, const struct sf_socket_call *on)
{
	if (rule->rule->condition == CONDITION_PEER_SLOW)
		return EFFECT_DELAY;
	return rule->rule->condition == CONDITION_PEER_DOWN && on->is_stream ? EFFECT_RESET
									     : EFFECT_SILENCE;
}
