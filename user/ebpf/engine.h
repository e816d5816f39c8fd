/*
 * The eBPF engine. Nothing is pinned: the programs are unloaded when the last process that holds
 * them exits.
 */
#pragma once

#include "engine/engine.h"

/*
 * `hook` names one hook, unless no call is to be hooked. A process forked after this call can load
 * rules into its own slot.
 */
int ebpf_open(enum engine_choice hook, const struct engine_config *config, struct engine **out,
	      struct error *err);
/* Fails for a rule that the hook, or with ENGINE_EBPF any hook, supports on no kernel. */
int ebpf_check_rule(enum engine_choice hook, const struct rule *rule, struct error *err);
