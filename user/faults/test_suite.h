/* The last step in judging a trial of a test suite. */
#pragma once

#include "trial/trial.h"

/* For a result with its stacks: names the test of a finding, and excuses harm to the runner. */
void judge_in_test_suite(struct trial *trial);
