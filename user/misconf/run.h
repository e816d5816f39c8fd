/* One run under a mutant of the configuration, or with none. It fills in the run's details. */
#pragma once

#include "run/steps.h"

/*
 * The details get "fired", "file", "line", "steps", "failure", "stage" and "read_back"; and
 * "dormant" if it was given up on because nothing could wake it. Those of a
 * server's golden run get "data": the most private memory that one of its processes had mapped.
 */
int play_config(struct step_runner *script, struct error *err);
