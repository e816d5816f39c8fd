/* Finds out why a golden run has failed, from a repetition whose failed calls were recorded. */
#pragma once

#include "observe/failure_log.h"
#include "run/runner.h"

/* `err` is the first run's error, and gets a better hint if there is one. */
void diagnose_golden(const struct runner *runner, const struct run_result *repetition,
		     const struct failure_log *log, bool passed_check, struct error *err);
