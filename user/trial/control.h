/*
 * A control run has no fault, and is slowed down until it takes at least as long as a trial. What
 * it changes in the result depends on time or on the order of threads, and not on the trial's
 * fault.
 */
#pragma once

#include "trial/trial.h"

/*
 * Makes one for the trial's latest run. Returns 1 if it has run and the command reported success, 0
 * if the command cannot bear it, and -1 on an error. `out` needs freeing in each case.
 */
int control_run(struct trial *trial, struct run_result *out, struct error *err);
