/* The conditions of a peer. They act on the tracees' real sockets. */
#pragma once

#include "ptrace/tracer.h"

/* Returns whether the stopped call meets the condition of that rule, and if so sets its action. */
bool peer_condition_meet(struct tracer *tracer, struct tracee *tracee, size_t rule);
/* At the entry and the return of any call, whether or not it met a condition. */
void peer_conditions_enter(const struct tracer *tracer, struct tracee *tracee);
void peer_conditions_return(struct tracer *tracer, struct tracee *tracee);
/*
 * Takes each condition that has begun to the connections that make no call, and undoes each that
 * has ended. Returns when to call it again.
 */
uint64_t peer_conditions_poll(struct tracer *tracer);
