/*
 * Compares an output with those of the golden runs. What differs among these varies by itself
 * (times, pids, random keys), and may be anything of about the same size; all else must be equal.
 */
#pragma once

#include "model/run_result.h"

/* NULL if it fits. Otherwise how it differs, as a phrase such as "is empty, where ...". */
char *output_diff_compare(const struct artifact *const *goldens, size_t count,
			  const struct artifact *trial);

/* The lines of `trial` that no golden has, whatever their numbers. */
void output_diff_new_lines(const struct artifact *const *goldens, size_t count,
			   const struct artifact *trial, struct strings *out);
size_t artifact_lines(const struct artifact *artifact);
