/* The plan of kills and power cuts. */
#pragma once

#include "trial/trial.h"

#define CRASH_SOURCE "crash"

/* Records one run of a workload, and gives a trial for each different state that it may leave. */
int crash_survey(struct scenario *scenario, struct trial_specs *out, struct error *err);
/* Chooses among those by their kind, and keeps each site to the first workload that has it. */
int crash_plan(const struct plan_request *request, const struct plan_sink *sink, struct error *err);

/* Adds trials that also kill the rerun or the restart, at the sites that this one recorded. */
void crash_expand(const struct trial *trial, struct trial_specs *out);
