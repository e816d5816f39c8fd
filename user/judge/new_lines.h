/* The lines of a run's output that its golden runs lack. */
#pragma once

#include "base/map.h"
#include "target/config.h"

#define MOST_FRESH_LINES 2000

struct fresh_line {
	char *shown;   /* as it was printed */
	char *cleaned; /* filtered, and without time stamps, pids and exit codes */
};

/* A zeroed one is empty. */
struct sieve {
	struct map known; /* the shapes of lines, in which all words with a digit are alike */
	VEC(struct fresh_line) fresh;
};

/* `filters` may be NULL. */
void sieve_learn(struct sieve *sieve, const struct line_filters *filters, const char *text);
/* Adds the lines that were not learnt to `fresh`. */
void sieve_sift(struct sieve *sieve, const struct line_filters *filters, const char *text);
void sieve_free(struct sieve *sieve);
