/* The phases that any source of trials can use. A source may add phases of its own. */
#pragma once

#include "run/steps.h"

#define EXIT_DELAY (10 * MILLISECOND) /* a request often fails just before the exit behind it */
#define LINGER (250 * MILLISECOND)    /* for the children that a command leaves behind */

/* What the phases of one run share. */
struct phase_context {
	struct run *run;
	struct step_runner steps;
	struct note unanswered; /* the first request that timed out */
	bool skip_rest;		/* no later phase can change the verdict */
};

/* Runs a target that is no server to its end. */
extern const struct phase phase_command;
/* Kills what is left, and runs the command again on the files as they are. */
extern const struct phase phase_rerun;

/* Starts a server and waits until it is ready. */
extern const struct phase phase_start;
extern const struct phase phase_workload;
/* Ends every fault that has begun. */
extern const struct phase phase_end_faults;
/* Runs the checks until they pass or the grace time is over, and looks for leaks and spinning. */
extern const struct phase phase_check;
/* Asks the server to stop, and waits for that. */
extern const struct phase phase_stop;
/* Starts the server again and runs its "after_restart" steps, if it has any. */
extern const struct phase phase_restart;

/* The work of phase_stop, for phases that decide by themselves whether it is needed. */
int stop_server(struct phase_context *context, struct error *err);
/* Runs steps that test the data. If one fails, the run has SYMPTOM_CHECK_FAILED. */
int run_user_checks(struct phase_context *context, const struct steps *checks, struct error *err);
/* Tells the worker that the files are as the faults leave them. Returns its answer, or -1. */
int run_collect_files(struct run *run, struct error *err);
