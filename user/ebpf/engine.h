/* The eBPF engine. Nothing is pinned: its programs go when the last process that holds it does. */
#pragma once

#include "engine/engine.h"

/*
 * `hook` names one hook, unless no call is to be hooked. A process forked after this can arm a lane
 * of its own.
 */
int ebpf_open(enum engine_choice hook, const struct engine_config *requirements,
	      struct engine **out, struct error *err);
/* Fails for a rule that the hook, or with ENGINE_EBPF any hook, cannot carry out on any kernel. */
int ebpf_check_rule(enum engine_choice hook, const struct rule *rule, struct error *err);
