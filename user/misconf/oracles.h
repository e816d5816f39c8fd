/* Whether a run passed: by the oracles of CeitInspector's scripts, and as a golden run. */
#pragma once

#include "misconf/run_data.h"
#include "model/run_result.h"
#include "target/target.h"

/* The index of the first script whose oracle fails; or the number of scripts. */
size_t oracles_first_failure(const struct target *target, const struct step_outputs *steps);
/* A sentence about that failure. */
char *oracles_describe_failure(const struct target *target, size_t index);

/* Fails, showing the output, unless the scripts of a run with no mutant passed. */
int oracles_check_golden(const struct target *target, const struct step_outputs *steps,
			 struct error *err);
/* The same for the whole of such a run. */
int config_check_golden(const struct target *target, const struct run_result *run,
			struct error *err);
