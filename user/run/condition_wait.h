/* A command that waits out a condition with a timeout or a back-off of its own does not hang. */
#pragma once

#include "run/client.h"
#include "run/state.h"

/*
 * Waits for a command while a condition holds. Returns the deadline that then applies: one that has
 * passed if it hangs, and a later one if the condition had to be ended.
 */
uint64_t await_under_condition(struct run *run, uint64_t deadline);
/*
 * For a request that has waited too long since `since`: gives the server's own timeout for a silent
 * service its chance. Returns whether it has moved the deadlines.
 */
bool prolong_silence(struct run *run, uint64_t since, struct deadlines *deadlines);
/* After a server's workload: says so if a silent service had to be let through before its end. */
void note_ended_silence(struct run *run);
