/* Runs that record a profile. */
#pragma once

#include "profile/profiler.h"
#include "run/spec.h"

/* For a run with RECORD_CALLS and RECORD_STACKS. */
struct run_extension profiling_extension(void);
/* What such a run has recorded. It belongs to the result. */
struct profiler *profiling_result(struct run_result *run);
