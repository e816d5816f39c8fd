/* Goes through a target's lists of steps, and keeps count of the answers. */
#pragma once

#include "run/step.h"

/* What a list of steps is for decides what a failure means. */
enum steps_purpose {
	STEPS_SETUP,	    /* an error of the target file */
	STEPS_CONFIG_CHECK, /* the server is not started */
	STEPS_READY,	    /* tried until it passes */
	STEPS_WORKLOAD,	    /* noted, and the next step goes on */
	STEPS_CHECKS,	    /* tried until the grace time is over */
	STEPS_STOP,	    /* ignored: a server that stops need not answer */
	STEPS_RESTART,	    /* data is lost */
};

struct step_runner {
	struct client client;
	struct map acknowledged; /* hashes of a step's name and a number */
	struct map repeats;	 /* by the hash of a step's name */
	struct note problem;	 /* that ended the last list early */
	enum reply problem_reply;
	struct text said; /* in a configuration trial: by its check, and in errors */
};

/* Sets `problem` if the list did not pass. Fails only if a step cannot be carried out at all. */
int steps_run(struct step_runner *script, const struct steps *steps, enum steps_purpose purpose,
	      struct error *err);
