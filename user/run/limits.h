/* Enforces the limits on memory, processes, output and time, by polling. */
#pragma once

#include "run/state.h"

/* Sets `aborted` and SYMPTOM_LIMIT if the run exceeds a limit. Refreshes `scan`. */
void check_limits(struct run *run);
/* Sets SYMPTOM_LIMIT if the kernel has killed a process of the run for the memory limit. */
void check_memory_kills(struct run *run);
/* The bytes in both output streams and in the target's log files. */
uint64_t run_output_size(const struct run *run);
