/* The golden runs of one workload: what the target does when nothing fails. */
#pragma once

#include "model/run_result.h"
#include "target/target.h"

#define GOLDEN_FIRST_RUNS 3
#define GOLDEN_MAX_RUNS 12

struct golden_runs {
	VEC(struct run_result) runs;
	size_t replaced;
};

/* Fails, showing what the target printed, if the run cannot serve as a golden one. */
int golden_check(const struct target *target, const struct run_result *run, struct error *err);
/* Takes over the run. After the first few, it keeps only those that show some new variation. */
void golden_add(struct golden_runs *baseline, struct run_result *run);
void golden_free(struct golden_runs *baseline);

/* How the run's standard output or files differ, as a sentence; NULL if they do not. */
char *golden_difference(const struct golden_runs *baseline, const struct target *target,
			const struct run_result *run);
/* The run's lines on standard error, and perhaps standard output, that no golden run has. */
void golden_new_lines(const struct golden_runs *baseline, const struct run_result *run,
		      bool with_stdout, struct strings *out);

/* The most of each figure over the golden runs. */
struct golden_stats {
	uint64_t duration_ns, longest_wait_ns, log_lines;
	uint32_t processes, descriptors;
	bool logs_late; /* every one writes to its log after the checks */
	bool spins;
};

struct golden_stats golden_stats(const struct golden_runs *baseline);

/* How messages name a file of the sandbox. The result points into `path`, or is a constant. */
const char *display_path(const struct target *target, const char *path);
