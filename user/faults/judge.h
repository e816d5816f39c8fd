/* From the run of a trial whose faults are rules to its result. */
#pragma once

#include "trial/trial.h"

/* Whether some rule makes fsync or fdatasync fail, as when the disk refuses the data. */
bool call_fails_syncs(const struct trial *trial);
int call_judge(struct trial *trial, struct error *err);
