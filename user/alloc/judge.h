/* The verdict of a trial that fails an allocation, and the finding that it belongs to. */
#pragma once

#include "trial/trial.h"

int alloc_judge(struct trial *trial, struct error *err);
struct finding_keys alloc_finding_keys(const struct trial_result *result);
