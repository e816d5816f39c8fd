/* Runs a target's lists of steps, and counts the replies. */
#pragma once

#include "run/step.h"

/* The purpose of a list decides what happens when one of its steps fails. */
enum steps_purpose {
	STEPS_SETUP,	    /* the target file is wrong */
	STEPS_CONFIG_CHECK, /* the server is not started */
	STEPS_READY,	    /* the step is retried until it passes */
	STEPS_WORKLOAD,	    /* the failure is recorded, and the next step runs */
	STEPS_CHECKS,	    /* the step is retried until the grace time is over */
	STEPS_STOP,	    /* nothing: a server that stops need not reply */
	STEPS_RESTART,	    /* data may be lost */
	STEPS_DATA_CHECK,   /* the same, and their output is collected */
};

struct step_runner {
	struct client client;
	struct map acknowledged;  /* by the hash of a step's name and a number */
	struct map repeats;	  /* by the hash of a step's name */
	struct map failed_writes; /* by repetition, which is 0 for a single step */
	bool has_run_workload;
	bool has_failed;     /* some request has, since a fault has fired */
	bool holds_data;     /* the server has acknowledged a request that "after_restart" checks */
	struct note failure; /* that ended the last list early */
	enum reply failure_reply;
	uint64_t failure_request; /* that the failed step asks about, as in struct file_op */
	struct text output;	  /* with the run's `collect_output` */
};

/* Sets `failure` if the list did not pass. Fails only if a step cannot be run at all. */
int steps_run(struct step_runner *runner, const struct steps *steps, enum steps_purpose purpose,
	      struct error *err);

static inline bool steps_failed(const struct step_runner *runner)
{
	return runner->failure.text[0];
}

static inline bool steps_timed_out(const struct step_runner *runner)
{
	return steps_failed(runner) && runner->failure_reply == REPLY_NONE;
}
