/* The plan of kills and power cuts. */
#pragma once

#include "trial/trial.h"

#define CRASH_SOURCE "crash"

/* Records one run of a workload, and gives a trial for each different state that it may leave. */
int crash_survey(struct scenario *scenario, struct trial_specs *out, struct error *err);
/* Chooses among those by their kind, and keeps each site to the first workload that has it. */
int crash_plan(const struct plan_request *request, const struct plan_sink *sink, struct error *err);

/* Whether the trial's recovery is to be killed too, in trials of its own. */
bool crash_plans_second_kills(const struct trial *trial);
void crash_expand(const struct trial *trial, struct trial_specs *out);
