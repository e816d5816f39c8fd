/* The result of an experiment before anything has run. */
#pragma once

#include "experiment/experiment.h"

struct experiment_result new_result(const struct experiment *experiment, const char *command);
