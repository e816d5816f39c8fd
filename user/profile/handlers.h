/* Follows each process's signal handlers, which decide whether its calls can fail with EINTR. */
#pragma once

#include "base/map.h"
#include "model/event.h"

/* `processes` starts zeroed. It needs every event that starts a process or execs, too. */
void handlers_take(struct map *processes, const struct event *event);
/* TRAIT_HANDLES_SIGNALS and TRAIT_INTERRUPTIBLE, for the stopped thread of the call. */
unsigned handlers_traits(const struct map *processes, const struct event *call);
