/* Finds the simplest faults that show a finding, so that one defect is reported once. */
#pragma once

#include "trial/trial.h"

/* Adds each trial that has one of these faults less, and the same result. */
int shrink_faults(const struct trial *trial, struct trial_specs *out, struct error *err);
/* Makes the trial join the finding of the latest site at which its condition can begin. */
int shrink_condition(struct trial *trial, struct error *err);
