/* From the run of a trial whose faults are rules to its result. */
#pragma once

#include "trial/trial.h"

/* Whether some rule makes fsync or fdatasync fail, as when the disk refuses the data. */
bool call_fails_syncs(const struct trial *trial);
/* The index of the fault that the result describes. */
size_t call_described_fault(const struct trial *trial);
/* Compares the run with the golden runs. Gives the process that crashed, or NULL. */
int call_judge_outcome(struct trial *trial, const struct process_exit **crashed, struct error *err);
int call_judge(struct trial *trial, struct error *err);
