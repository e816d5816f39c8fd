/* Starts and kills the processes of a run. */
#pragma once

#include "run/state.h"

/* Without `with_faults`, the engine does not see the process at all. */
int run_start_target(struct run *run, bool with_faults, struct error *err);
/* `output` takes both streams of the program. */
int run_start_helper(struct run *run, char *const *argv, int output, bool with_faults,
		     struct error *err);

/* Processes that die from now on do not count as crashes. */
void run_stop_recording(struct run *run);
/* Stops the recording, and kills all remaining processes. */
void run_kill_all(struct run *run);
