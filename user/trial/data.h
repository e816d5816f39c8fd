/* Judges what a trial did to the data, for every source whose runs have the rerun test. */
#pragma once

#include "judge/explain.h"
#include "model/finding.h"
#include "trial/trial.h"

/* For the source's `configure`. */
void trial_configure_data(struct run_spec *spec);
/*
 * Replaces the result's verdict if the data gives one that is considered earlier. `after_success`
 * says that the power failed after the command had ended.
 */
int trial_judge_data(struct trial *trial, bool after_success, struct error *err);
/* Sets the verdict, and takes over the texts. */
void trial_set_data_verdict(struct trial *trial, enum verdict verdict, char *effect,
			    char *evidence);
/* Fills in the result's timeline and cure. `blamed` may be NULL. */
void trial_explain_data(struct trial *trial, const struct file_op *blamed, bool destroyed);

/* For such a verdict. One missing guarantee is one finding, whatever fault shows it. */
struct finding_keys data_finding_keys(const struct trial_result *result);
