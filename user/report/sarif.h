/* SARIF 2.1.0: a run for each campaign, a rule for each verdict, a result for each finding. */
#pragma once

#include "report/inputs.h"

#include <stdio.h>

int sarif_report_write(struct inputs *inputs, FILE *out, struct error *err);
