/* Asks for the attempts of the probes at their times, and files each under its phase. */
#pragma once

#include "experiment/state.h"

/* One attempt, outside the schedule. */
void attempts_request(struct experiment_state *state, size_t probe);
/* Sets the time of every probe's next attempt. NEVER stops them. */
void attempts_schedule(struct experiment_state *state, uint64_t at_ns);
/* Asks for those that are due, and returns when the next is. */
uint64_t attempts_send(struct experiment_state *state);
void attempts_receive(struct experiment_state *state);
