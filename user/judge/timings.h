/* Finds the numbers in a line of output that a program may have measured: durations and rates. */
#pragma once

#include "base/text.h"

struct timings {
	struct text masked; /* the line with a mark in place of each timing and its unit */
	uint64_t values;    /* a hash of what the marks replace */
	bool is_precise;    /* runs would not agree by chance on one of them */
};

/*
 * A duration counts only if it is no longer than the run that printed it. `out` starts zeroed.
 * The spaces that align a timing are dropped too, because they change with its width.
 */
void timings_mask(const char *line, size_t length, uint64_t run_ns, struct timings *out);
void timings_free(struct timings *timings);
