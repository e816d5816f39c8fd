/* What the observer of samples knows of a rule that acts on packets. */
#pragma once

#include "model/event.h"
#include "stats_abi.h"

struct peer_rule {
	const struct rule *rule;
	struct rule_hold hold;
	bool has_fired; /* on some packet */
	__u8 *health;	/* enum sf_health */
};

/* Where several rules concern a packet, the first of these applies. */
enum effect {
	EFFECT_RESET,
	EFFECT_SILENCE,
	EFFECT_DELAY,
};

enum effect peer_rule_effect(const struct peer_rule *rule, const struct sf_socket_call *on);
