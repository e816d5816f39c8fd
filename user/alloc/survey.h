/* Finds the allocation sites of a workload, and chooses those that get trials. */
#pragma once

#include "trial/scenario.h"

#define ALLOC_SOURCE "alloc"

int alloc_survey(struct scenario *scenario, struct trial_specs *out, struct strings *not_covered,
		 struct error *err);
