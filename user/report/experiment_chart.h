/* The timeline of an experiment: its phases, faults, restarts and probes. */
#pragma once

#include "report/experiment.h"

#include <stdio.h>

void experiment_chart(FILE *out, const struct experiment_report *report);
