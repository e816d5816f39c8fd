/* Rerunning a trial whose verdict is a finding, with extended timeouts. */
#pragma once

#include "trial/trial.h"

/*
 * Reruns the trial until some finding has recurred, counting the one with the verdict `first` and
 * that `evidence`, or until the reruns are used up. trial->result is then that of the last rerun.
 * So it is either a finding that has recurred, or no finding. `evidence` may be NULL.
 */
int trial_confirm(struct trial *trial, enum verdict first, const char *evidence, struct error *err);
/* Runs it once more, and writes the files that its faults leave to the directory. */
int trial_extract(struct trial *trial, const char *directory, struct error *err);
/* Reruns a stored trial, as often as confirming would, until its verdict is any finding. */
int trial_replay(struct trial *trial, enum verdict stored, struct error *err);
