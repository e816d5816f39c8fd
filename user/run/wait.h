/* The init waits only through these functions, so that the engine works and the limits hold. */
#pragma once

#include "run/state.h"

/* Waits until any child changes, or `watch` (which may be NULL) is ready. True for the latter. */
bool run_wait(struct run *run, struct pollfd *watch, uint64_t deadline);
void run_sleep(struct run *run, uint64_t duration);
/* Whether a poll after `since` found every thread waiting for what can never come. */
bool run_is_deadlocked(const struct run *run, uint64_t since);
/* Returns whether the process has ended. Gives up early on a deadlocked target. */
bool run_await(struct run *run, const struct run_process *process, uint64_t deadline);
/* Waits for the processes that the main process left behind. */
void run_await_rest(struct run *run, uint64_t deadline);
