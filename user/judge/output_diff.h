/*
 * Compares a trial's output with the outputs of the golden runs. Parts that differ among the golden
 * runs (times, pids, random keys) are noise, and may be anything of about the same size. Everything
 * else must be equal. Archives and compressed files are compared by what they hold.
 */
#pragma once

#include "model/run_result.h"

/*
 * NULL if the output matches. Otherwise the difference, as a phrase such as "is empty, where ...".
 */
char *output_diff_compare(const struct artifact *const *goldens, size_t count,
			  const struct artifact *trial);

/* The same for a file, with its type and mode. `file` is NULL if the trial has not changed it. */
char *output_diff_compare_file(const struct artifact *const *goldens, size_t count,
			       const struct artifact *file);

/* Whether the goldens, or a file in them, vary so much that any content of about that size matches.
 */
bool output_diff_sees_only_size(const struct artifact *const *goldens, size_t count);
enum difference_kind {
	DIFFERS_IN_NOTHING,
	/* Timing can cause these two. */
	DIFFERS_IN_ORDER, /* of lines */
	DIFFERS_IN_NUMBERS,
	DIFFERS_IN_CONTENT,
};

/* Of an output that does not match. */
enum difference_kind output_diff_kind(const struct artifact *golden, const struct artifact *trial);
/* As text_digest, for any content. */
uint64_t output_diff_digest(const struct artifact *artifact, bool with_digits);
size_t artifact_lines(const struct artifact *artifact);
