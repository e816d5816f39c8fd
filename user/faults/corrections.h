/* The cases in which comparing a command's result with the golden runs misleads. */
#pragma once

#include "trial/trial.h"

/* Whether its fault refuses a connection that golden runs start and never ask about. */
bool call_refuses_unused_connection(const struct trial *trial);
/* Makes such a trial a finding if the program did not notice. Its run needs a profiler. */
void judge_unnoticed_refusal(struct trial *trial);
/* Judges a wrong result again, allowing for what a control run changes too. */
void excuse_timings(struct trial *trial, const struct process_exit **crashed);
/* Sets `only_message` if a command whose results are files has lost only what it says about them.
 */
void mark_lost_message(struct trial *trial);
