/* Runs CeitInspector's scripts, one after the other, whatever comes of each. */
#pragma once

#include "misconf/run_data.h"
#include "run/state.h"

/* Adds each script's output to `out`. `golden` is that of a run with no mutant; or NULL. */
int scripts_run(struct run *run, const struct step_outputs *golden, struct step_outputs *out,
		struct error *err);
