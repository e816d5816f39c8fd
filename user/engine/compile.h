/* Compiles rules into the form that bpf/match.h runs. */
#pragma once

#include "model/event.h"
#include "model/ruleset.h"

/* Fails if the rules exceed the limits of one program. */
int compile_check(const struct ruleset *rules, struct error *err);
/*
 * Overwrites `program`, and leaves it disarmed. `paths` gets the glob behind each bit of the rules'
 * path masks.
 */
int compile_rules(const struct ruleset *rules, struct sf_program *program, struct strings *paths,
		  struct error *err);
unsigned compile_call_index(const struct event *call);
/* The call of an SF_CALL_INDEX, or NULL. */
const struct syscall *compile_call_at(unsigned index);
