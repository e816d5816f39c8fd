/* Attaches to the threads of a running target, and detaches from them. */
#pragma once

#include "ptrace/tracer.h"

int tracer_attach(struct engine *engine, const struct attach_target *target, struct error *err);
void tracer_detach(struct engine *engine);
bool tracer_is_idle(const struct engine *engine);
/* Seizes the threads that have joined the target. Returns the time at which to call it again. */
uint64_t tracer_seize_new_threads(struct tracer *tracer);
/* After a stop that interrupted a call: restarts the calls that would otherwise fail with EINTR. */
void tracer_hide_interruption(const struct tracee *tracee);
