/* Tells from its threads' states, not from the clock, whether a target spins or is blocked. */
#pragma once

#include "run/state.h"

/* A thread that uses CPU time and never sleeps; or 0 as soon as each thread was seen asleep. */
pid_t find_spinning_thread(struct run *run);
/* Ends the faults, after checking whether they make the target spin. */
void check_spinning_and_disarm(struct run *run);
/* Whether some thread waits only for time to pass. */
bool is_sleeping(struct run *run);
/* Records the symptom, and takes the stack of the hanging thread, which then runs no further. */
void describe_hang(struct run *run, enum symptom symptom, const char *what);
/* Counts processes and descriptors, once closed connections have had time to go away. */
void count_resources(struct run *run);
