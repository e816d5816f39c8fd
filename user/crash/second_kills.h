/* Trials that also kill the rerun or the restart. */
#pragma once

#include "trial/trial.h"

/* Adds them at the sites that this trial's recovery has recorded. */
void crash_expand(const struct trial *trial, struct trial_specs *out);
