/* From the run of a trial that was killed or lost power to its result. */
#pragma once

#include "trial/trial.h"

int crash_judge(struct trial *trial, struct error *err);
