/*
 * Compares a trial's output with the outputs of the golden runs. Parts that differ among the golden
 * runs (times, pids, random keys) are noise, and may be anything of about the same size. Everything
 * else must be equal.
 */
#pragma once

#include "model/run_result.h"

/*
 * NULL if the output matches. Otherwise the difference, as a phrase such as "is empty, where ...".
 */
char *output_diff_compare(const struct artifact *const *goldens, size_t count,
			  const struct artifact *trial);

/* Whether the goldens vary so much that any content of about their size matches. */
bool output_diff_sees_only_size(const struct artifact *const *goldens, size_t count);

/* The lines of `trial` that no golden run has, ignoring the numbers in them. */
void output_diff_new_lines(const struct artifact *const *goldens, size_t count,
			   const struct artifact *trial, struct strings *out);
size_t artifact_lines(const struct artifact *artifact);
