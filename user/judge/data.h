/* The rerun test: whether the files that a command left have lost data. See docs/durability.md. */
#pragma once

#include "judge/data_input.h"

struct data_verdict data_judge(const struct data_input *input);
void data_verdict_free(struct data_verdict *verdict);
