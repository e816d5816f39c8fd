/* The lines of a run's output that its golden runs lack. */
#pragma once

#include "base/map.h"
#include "target/config.h"

#define MAX_DIFF_LINES 2000

struct new_line {
	char *shown;   /* as it was printed */
	char *cleaned; /* filtered, and without time stamps, pids and exit codes */
};

/* A zeroed diff is empty. */
struct line_diff {
	struct map known; /* the shapes of lines, in which all words with a digit are alike */
	VEC(struct new_line) fresh;
};

/* `filters` may be NULL. */
void line_diff_add_golden(struct line_diff *diff, const struct line_filters *filters,
			  const char *text);
/* Adds the lines that no golden run has to `fresh`. */
void line_diff_add_trial(struct line_diff *diff, const struct line_filters *filters,
			 const char *text);
void line_diff_free(struct line_diff *diff);

/* Copies of the lines, cleaned as `struct new_line` has them. */
struct strings lines_without_noise(const struct strings *lines);
