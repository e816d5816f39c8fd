/* Compiles rules into the form that bpf/match.h runs. */
#pragma once

#include "model/event.h"
#include "model/ruleset.h"
#include "syscall/indirect.h"

/* Fails if the rules exceed the limits of one program. */
int compile_check(const struct ruleset *rules, struct error *err);
/*
 * Overwrites `program`, and leaves it disarmed. `paths` gets the glob behind each bit of the rules'
 * path masks.
 */
int compile_rules(const struct ruleset *rules, struct sf_program *program, struct strings *paths,
		  struct error *err);
/* Whether the call is seen as the one that it carries. It is not if rules name only the entry. */
bool compile_unpacks(const struct sf_program *program, const struct indirect_call *carried);

unsigned compile_call_index(const struct event *call);
/* The call of an SF_CALL_INDEX, or NULL. */
const struct syscall *compile_call_at(unsigned index);
