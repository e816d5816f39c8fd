/* The plan of kills and power cuts. */
#pragma once

#include "trial/source.h"

/* Chooses among the surveyed trials by kind, and keeps each site to the first workload with it. */
int crash_plan(const struct plan_request *request, const struct plan_sink *sink, struct error *err);
