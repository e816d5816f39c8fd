/* Hands a trial's program to a debugger. */
#pragma once

#include "trial/trial.h"

/* Fails, saying why, if no thread can be stopped at this trial's last fault. */
int trial_check_debuggable(const struct target *target, const struct trial_spec *spec,
			   struct error *err);
/*
 * Runs the trial until its last fault first fires, and runs gdb there. The result has the hits and
 * the output, and no verdict.
 */
int trial_debug(struct trial *trial, struct error *err);
