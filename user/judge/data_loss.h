/* Finds a file that was there before the run, and whose data is lost. */
#pragma once

#include "judge/data_input.h"

/* A zeroed verdict if there is none. */
struct data_verdict data_find_loss(const struct data_input *in);
