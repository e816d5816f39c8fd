/* A worker's means to run the target: its sandbox, and the golden runs that it compares with. */
#pragma once

#include "judge/golden.h"
#include "run/run.h"
#include "sandbox/sandbox.h"

struct runner {
	const struct run_env *setup;
	size_t slot;
	struct sandbox sandbox;
	struct run_stats *stats;       /* shared with each init */
	struct golden_runs *baselines; /* one for each workload */
	unsigned goldens;	       /* how many it has run */
	int prepared;
	struct json_object *usual_failures; /* the calls that fail with no mutant; or NULL */
};

/* Changes the calling process for good; see sandbox_open. */
int runner_open(struct runner *runner, const struct run_env *setup, size_t slot, struct error *err);
void runner_close(struct runner *runner);

/* Fills in the rest of `play`, which has its workload, watch, rules and timing. */
int runner_play(struct runner *runner, struct run_spec *play, struct run_result *out,
		struct error *err);
/* A run with no fault. It is an error if that fails. */
int runner_golden(struct runner *runner, size_t workload, bool for_profile, struct run_result *out,
		  struct error *err);
/* Makes the first golden runs, if they are not there yet. */
const struct golden_runs *runner_baseline(struct runner *runner, size_t workload,
					  struct error *err);
/* Adds one more golden run. */
int runner_control(struct runner *runner, size_t workload, struct error *err);
/* The limits for a trial. `thorough` makes them much longer, for confirming. */
struct timeouts runner_timing(const struct runner *runner, size_t workload, bool thorough);
