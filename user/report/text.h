/* The report for a terminal. Text from the target has its control characters escaped. */
#pragma once

#include "report/inputs.h"
#include "report/text_trial.h"

int text_report_write(struct inputs *inputs, FILE *out, struct error *err);
