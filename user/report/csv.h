/* A row for each trial, in sysfault's CSV and in those of SyscaLLM and CeitInspector. */
#pragma once

#include "report/inputs.h"

#include <stdio.h>

int csv_report_write(struct inputs *inputs, FILE *out, struct error *err);
int syscallm_report_write(struct inputs *inputs, FILE *out, struct error *err);
int ceit_report_write(struct inputs *inputs, FILE *out, struct error *err);
