/* Handles a tracee's stops at the entry and the exit of a system call. */
#pragma once

#include "ptrace/tracer.h"

/*
 * A seccomp stop, and a PTRACE_SYSCALL stop. Each returns how long to keep the tracee stopped:
 * NEVER if its call was queued, and is to be entered again once watcher_dequeue gives it.
 */
uint64_t tracer_call_entered(struct tracer *tracer, struct tracee *tracee);
uint64_t tracer_call_stopped(struct tracer *tracer, struct tracee *tracee);
/* Records the call that a tracee was in when it exited. */
void tracer_call_abandoned(struct tracer *tracer, struct tracee *tracee);
