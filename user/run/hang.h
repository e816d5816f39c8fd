/* Is the target idle, spinning or blocked? Told from its threads' states, not from the clock. */
#pragma once

#include "run/state.h"

/* Returns as soon as every thread was seen asleep. Otherwise, one that burns time and never sleeps.
 */
pid_t vitals_find_spinner(struct stage *stage);
/* Notes that, if some thread spins. `when` ends the sentence. */
void vitals_check_spin(struct stage *stage, const char *when);
/* Whether some thread waits only for time to pass. */
bool vitals_is_sleeping(struct stage *stage);
/* Notes whether the target is blocked or spinning, and takes the stack. It runs no further. */
void vitals_describe_hang(struct stage *stage, struct note *note, const char *what);
/* Counts processes and descriptors, once connections that were closed have had time to go. */
void vitals_count(struct stage *stage);
