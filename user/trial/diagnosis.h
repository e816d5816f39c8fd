/* Finds out why a golden run has failed, by making it again with all its calls recorded. */
#pragma once

#include "trial/scenario.h"

/*
 * `err` is the run's error, and gets a better hint if there is one. Returns true if the sandbox
 * has been adapted to the target meanwhile, so that the run may now succeed.
 */
bool diagnose_golden(struct scenario *scenario, struct error *err);
