/* From the run of a trial whose faults are rules to its result. */
#pragma once

#include "trial/trial.h"

int call_judge(struct trial *trial, struct error *err);
