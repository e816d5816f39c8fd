/* A row for each trial, in sysfault's CSV and in those of SyscaLLM and CeitInspector. */
#pragma once

#include "report/inputs.h"

#include <stdio.h>

int table_csv(struct inputs *inputs, FILE *out, struct error *err);
int table_syscallm(struct inputs *inputs, FILE *out, struct error *err);
int table_ceit(struct inputs *inputs, FILE *out, struct error *err);
