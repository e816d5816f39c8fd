/* Compares a text with those of the golden runs, line by line and word by word. */
#pragma once

#include "model/run_result.h"

#define MAX_COMPARED_GOLDENS 16

/* As output_diff_compare, for artifacts whose whole content is at hand. */
char *text_diff_compare(const struct artifact *const *goldens, size_t count,
			const struct artifact *trial);
/* The lines of `trial` that no golden run has, ignoring the numbers in them. */
void text_diff_new_lines(const struct artifact *const *goldens, size_t count,
			 const struct artifact *trial, struct strings *out);
/* A hash of the text that leaves out its timings, the order of its lines, and perhaps all digits.
 */
uint64_t text_digest(const struct artifact *artifact, bool with_digits);
