/* Begins and ends a run's faults, and counts their hits. */
#pragma once

#include "run/state.h"

/* The fault's trigger has come. Its rule, if it has one, becomes live. */
void run_begin_fault(struct run *run, size_t fault);
/* Ends every fault that has begun. */
void run_disarm(struct run *run);
/* How often the faults have fired so far. */
uint64_t run_fired(const struct run *run);
/* Updates each rule's hits. `step`, which may be NULL, is noted for those that have no step yet. */
void run_count_hits(struct run *run, const char *step);
/* Whether the run has faults, and none of them has fired or can fire later. */
bool run_is_untriggered(struct run *run);
