/* Runs bpf/match.h and bpf/stats.h on the call of a stopped tracee. */
#pragma once

#include "ptrace/tracer.h"

/* The rule that fires on the tracee's call, or NULL. Sets the call's action. */
const struct rule *tracer_match(struct tracer *tracer, struct tracee *tracee);
/* Updates the statistics for a call that got a fault. */
void tracer_count_fault(struct tracer *tracer, struct tracee *tracee);
/* Updates the statistics for a call that returned without a fault. */
void tracer_count_return(struct tracer *tracer, struct tracee *tracee);
