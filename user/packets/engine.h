/*
 * The engine that carries the conditions of peers on packets, with cgroup programs. It needs no
 * injection hook, and works beside an engine for calls; see engine_add_packets.
 */
#pragma once

#include "engine/engine.h"

/* Whether the rule is a condition that this engine has, whatever its options. */
bool packets_have_condition(const struct rule *rule);
/* Fails, with the reason, if the rule has an option that only a call can be tested for. */
int packets_check_rule(const struct rule *rule, struct error *err);

struct packets_config {
	const struct ruleset *rules; /* those that packets_check_rule accepts are carried */
	const struct cgroup *cgroup;
	bool is_running; /* the cgroup is a running target's */
	bool dry_run;	 /* attach nothing to the cgroup */
};

int packets_open(const struct packets_config *config, struct engine **out, struct error *err);
