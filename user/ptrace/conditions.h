/* What the ptrace engine does for conditions, beyond the matcher. */
#pragma once

#include "ptrace/tracer.h"

void conditions_load(struct tracer *tracer);
/* Returns whether the stopped call meets the condition of that rule, and if so sets its action. */
bool condition_meet(struct tracer *tracer, struct tracee *tracee, size_t rule, enum sf_test test);
/* At the entry of any call, once the rules have been matched. */
void conditions_enter(const struct tracer *tracer, struct tracee *tracee);
/* At the return of any call that was stopped there. */
void conditions_return(struct tracer *tracer, struct tracee *tracee);
/* Returns when to call it again. */
uint64_t conditions_poll(struct tracer *tracer);
/* Ends them all, while the tracees are still known. */
void conditions_close(struct tracer *tracer);
