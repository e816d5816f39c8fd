/* The two cases in which comparing a command's result with the golden runs gives a wrong verdict.
 */
#pragma once

#include "trial/trial.h"

/* Whether its fault refuses a connection that golden runs start and never ask about. */
bool call_refuses_unused_connection(const struct trial *trial);
/* Makes such a trial a finding if the program did not notice. Its run needs a profiler. */
void judge_unnoticed_refusal(struct trial *trial);
/* Takes back a wrong result under a delay, if only numbers differ. */
void excuse_timings(struct trial *trial);
