/* Second faults: at the sites that only a first fault leads to, such as its error handler. */
#pragma once

#include "trial/trial.h"

/* For a trial that is no finding. Adds its `error_sites`, and the trials that fault them. */
int second_faults_explore(struct trial *trial, struct trial_specs *out, struct error *err);
