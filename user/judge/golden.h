/* The golden runs of one workload: what the target does when nothing fails. */
#pragma once

#include "model/run_result.h"
#include "target/target.h"

#define BASELINE_FIRST_RUNS 3
#define BASELINE_MOST_RUNS 12

struct baseline {
	VEC(struct observation) runs;
	size_t replaced;
};

/* Fails, showing what the target printed, if the run cannot serve as a golden one. */
int baseline_check(const struct target *target, const struct observation *run, struct error *err);
/* Takes over the run. After the first few, it keeps only those that show some new variation. */
void baseline_add(struct baseline *baseline, struct observation *run);
void baseline_free(struct baseline *baseline);

/* How the run's standard output or files differ, as a sentence; NULL if they do not. */
char *baseline_difference(const struct baseline *baseline, const struct target *target,
			  const struct observation *run);
/* The run's lines on standard error, and perhaps standard output, that no golden run has. */
void baseline_new_lines(const struct baseline *baseline, const struct observation *run,
			bool with_stdout, struct strings *out);

/* The most of each figure over the golden runs. */
struct usual {
	uint64_t duration_ns, longest_wait_ns, log_lines;
	uint32_t processes, descriptors;
	bool logs_late; /* every one writes to its log after the checks */
	bool spins;
};

struct usual baseline_usual(const struct baseline *baseline);

/* How messages name a file of the sandbox. The result points into `path`, or is a constant. */
const char *display_path(const struct target *target, const char *path);
