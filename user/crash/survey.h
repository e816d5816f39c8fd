/* Finds the kills and power cuts of a workload. */
#pragma once

#include "trial/scenario.h"

#define CRASH_SOURCE "crash"

/* Records one run, and gives a trial for each different state that it may leave. */
int crash_survey(struct scenario *scenario, struct trial_specs *out, struct strings *not_covered,
		 struct error *err);
