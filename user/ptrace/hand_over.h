/* Lets go of every tracee in the middle of a run, so that a debugger can attach to one. */
#pragma once

#include "ptrace/tracer.h"

/*
 * In a sandbox's init, at the return of a call. If the run's `hand_over` names this thread, its
 * process is left stopped there, all others go on untraced, and the result is true.
 */
bool tracer_hand_over(struct tracer *tracer, const struct tracee *tracee);
