/* Checks that strace gives a finding's result, so that a reader needs no sysfault to see it. */
#pragma once

#include "trial/trial.h"

#define STRACE_MAX_CALLS 65534 /* of when= */

/*
 * Runs the target under strace with `expression`, which injects into `call`. `path` is for -P, or
 * NULL. If that gives the trial's result, it sets the result's `strace` and returns true.
 */
bool trial_try_strace(struct trial *trial, const char *call, const char *path,
		      const char *expression);
