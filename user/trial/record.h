/* Fills in the members of a trial_result that mean the same for every source. */
#pragma once

#include "model/run_result.h"
#include "model/trial_spec.h"
#include "target/target.h"

void record_spec(const struct trial_spec *spec, struct trial_result *result);
/* The hits, the exit statuses, the replies and the output. */
void record_run(const struct target *target, const struct run_result *run,
		struct trial_result *result);
/*
 * For a result that has its verdict: if that is a finding, adds the stacks of the first fault and
 * of a hang or a crash, as far as the run recorded them. `crashed` may be NULL.
 */
void record_stacks(const struct run_result *run, const struct process_exit *crashed,
		   struct trial_result *result);
/* Moves over the stacks that `from`, the result of another run of the trial, has. */
void record_take_stacks(struct trial_result *to, struct trial_result *from);
