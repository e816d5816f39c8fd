/* Runs a job: finds the missing value lists, generates them, and prints the report. */
#pragma once

#include "errorload/gen_job.h"

/* Returns 0, 1 if some requests failed, or -1. */
int generate(const struct gen_job *job, struct error *err);
