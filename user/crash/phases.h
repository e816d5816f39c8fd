/* The phases of a run that is killed or loses power, and then recovers. */
#pragma once

#include "run/spec.h"

/* A fault that has no rule waits for one of the first two, and a second kill for the third. */
#define PHASE_AFTER_WORKLOAD "after_workload"
#define PHASE_AFTER_EXIT "after_exit"
#define PHASE_KILLED_RECOVERY "killed_recovery"

const struct phase *const *crash_phases(const struct target *target);
