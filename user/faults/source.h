/* The source of trials that fail system calls. */
#pragma once

#include "trial/source.h"

extern const struct trial_source_ops call_source;

/* Another source whose faults are rules can use these, with the other functions of faults/. */
extern const struct trial_policy call_policy;
const struct phase *const *call_default_phases(const struct target *target);
int call_configure(const struct golden_runs *golden, struct run_spec *spec, struct error *err);
