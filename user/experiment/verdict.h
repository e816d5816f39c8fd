/* Decides which failures of a probe are allowed, and whether a phase passed. */
#pragma once

#include "experiment/experiment.h"

/* How far a phase has come, in the experiment's time. */
struct phase_times {
	uint64_t start_ns;
	uint64_t origin_ns; /* when its faults' times count from; NEVER until it has attached */
};

/* Whether the probe may fail at any moment from `start_ns` to `end_ns`. */
bool phase_allows_failure(const struct experiment_phase *phase, struct phase_times times,
			  size_t probe, uint64_t start_ns, uint64_t end_ns);
/* Fills in the phase's state, reasons and tallies, once all of its attempts have ended. */
void phase_judge(const struct experiment *experiment, size_t index, struct phase_times times,
		 struct experiment_result *result);
