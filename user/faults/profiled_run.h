/* Runs a trial once more, only to see which sites it reaches while its faults are active. */
#pragma once

#include "profile/profiler.h"
#include "trial/trial.h"

/* Returns the profile, which `run` owns and which has no index; or NULL. `run` starts zeroed, and
 * `record` is 0 or RECORD_ERROR_PATH. */
const struct profiler *trial_profile(const struct trial *trial, unsigned record,
				     struct run_result *run, struct error *err);
/* Whether golden runs reach the site's stack too. */
bool site_is_golden(const struct trial *trial, const struct site *site);
