/* Shows calls to the run's watcher, and queues those that must not overlap. */
#pragma once

#include "ptrace/tracer.h"

/* At a call's entry. Returns true if the tracee must stay stopped until watcher_dequeue gives it.
 */
bool watcher_enqueue(struct tracer *tracer, const struct tracee *tracee);
/* The tracee whose call may start now; or NULL. */
struct tracee *watcher_dequeue(struct tracer *tracer);
void watcher_enter(struct tracer *tracer, struct tracee *tracee);
void watcher_leave(struct tracer *tracer, struct tracee *tracee);
/* `wait_status` tells of an exec, a signal, a stop by a signal, or the thread's end. */
void watcher_notice(struct tracer *tracer, const struct tracee *tracee, int wait_status);
