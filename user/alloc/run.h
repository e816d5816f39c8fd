/* What a run does for the shim, in the sandbox's init: in a golden run, a survey or a trial. */
#pragma once

#include "alloc/site.h"
#include "run/spec.h"

/*
 * Makes the run preload the shim, and apply its fault if it has one. With RECORD_CALLS, a trial's
 * run also records its report.
 */
void alloc_run_configure(struct run_spec *spec);
/* A run that finds the sites. */
struct run_spec alloc_survey_spec(void);
const struct alloc_sites *alloc_surveyed_sites(const struct run_result *run);
/* The stack of the write that reported the failure. NULL if none was looked for. */
const struct backtrace *alloc_report_stack(const struct run_result *run);
