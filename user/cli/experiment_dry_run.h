/* Lists what an experiment would touch. It attaches to nothing, and makes no attempt. */
#pragma once

#include "engine/engine.h"
#include "experiment/experiment.h"

int experiment_dry_run(const struct experiment *experiment, enum engine_choice engine,
		       struct error *err);
