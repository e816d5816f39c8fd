/*
 * A program may say that memory is out, and then crash while it prints the rest of its report. It
 * was stopping anyway. One that says so and returns to its work has a defect.
 */
#pragma once

#include "judge/exits.h"

bool is_about_memory(const char *text);
/* Whether the run printed a line about memory that the golden runs lack. */
bool said_out_of_memory(const struct judge_input *input);
/* Whether the crash came inside a call that began after the failure, and that made the report. */
bool crashed_while_reporting(const struct backtrace *allocation, const struct backtrace *report,
			     const struct backtrace *crash);
