/* The verdict of a trial whose faults are rules. docs/campaigns.md has the table. */
#pragma once

#include "judge/exits.h"

/*
 * Sets `verdict`, `effect`, `evidence` and `said`, and the stack and the test of a panic. Returns
 * the process that a signal ended, or NULL.
 */
const struct process_exit *call_verdict(const struct judge_input *input,
					struct trial_result *result);
