/* Reads one item of a phase's "faults". */
#pragma once

#include "experiment/experiment.h"

/* Adds it to the phase, which has its duration, and a ruleset for each of `targets`. */
int read_fault(struct json_cursor cursor, const struct strings *targets,
	       struct experiment_phase *phase, struct error *err);
