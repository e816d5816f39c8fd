/* Runs an experiment: checks its probes, takes it through its phases, and saves the result. */
#pragma once

#include "engine/engine.h"
#include "experiment/experiment.h"

struct experiment_settings {
	const char *folder;
	enum engine_choice engine;
	const char *command; /* for the report */
};

/*
 * An abort is a result, not a failure. `*saved` says whether the folder holds this experiment's
 * result, which it may after a failure too.
 */
int experiment_run(const struct experiment *experiment, const struct experiment_settings *settings,
		   struct experiment_result *result, bool *saved, struct error *err);
