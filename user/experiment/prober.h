/* Starts sysfault-probe, whose messages are in model/probe.h. */
#pragma once

#include "experiment/experiment.h"
#include "experiment/worker.h"

/* Commands run in the folder of the experiment's file. */
int prober_start(struct workers *workers, const struct experiment *experiment, struct worker *out,
		 struct error *err);
