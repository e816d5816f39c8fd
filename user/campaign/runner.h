/* A worker's means to run the target: its sandbox, and the golden runs that it compares with. */
#pragma once

#include "judge/golden.h"
#include "run/run.h"
#include "sandbox/sandbox.h"

struct runner {
	const struct setup *setup;
	size_t lane;
	struct sandbox sandbox;
	struct account *account;    /* shared with each init */
	struct baseline *baselines; /* one for each workload */
	unsigned goldens;	    /* how many it has run */
	int prepared;
	struct json_object *usual_failures; /* the calls that fail with no mutant; or NULL */
};

/* Changes the calling process for good; see sandbox_open. */
int runner_open(struct runner *runner, const struct setup *setup, size_t lane, struct error *err);
void runner_close(struct runner *runner);

/* Fills in the rest of `play`, which has its workload, watch, rules and timing. */
int runner_play(struct runner *runner, struct play *play, struct observation *out,
		struct error *err);
/* A run with no fault. It is an error if that fails. */
int runner_golden(struct runner *runner, size_t workload, bool for_profile, struct observation *out,
		  struct error *err);
/* Makes the first golden runs, if they are not there yet. */
const struct baseline *runner_baseline(struct runner *runner, size_t workload, struct error *err);
/* Adds one more golden run. */
int runner_control(struct runner *runner, size_t workload, struct error *err);
/* The limits for a trial. `thorough` makes them much longer, for confirming. */
struct timing runner_timing(const struct runner *runner, size_t workload, bool thorough);
