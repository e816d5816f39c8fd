/* Is the target idle, spinning or blocked? Told from its threads' states, not from the clock. */
#pragma once

#include "run/state.h"

/* Returns as soon as every thread was seen asleep. Otherwise, one that burns time and never sleeps.
 */
pid_t find_spinning_thread(struct run *stage);
/* Notes that, if some thread spins. `when` ends the sentence. */
void check_spinning(struct run *stage, const char *when);
/* Whether some thread waits only for time to pass. */
bool is_sleeping(struct run *stage);
/* Notes whether the target is blocked or spinning, and takes the stack. It runs no further. */
void describe_hang(struct run *stage, struct note *note, const char *what);
/* Counts processes and descriptors, once connections that were closed have had time to go. */
void count_resources(struct run *stage);
