/* What a run of a configuration trial records, beyond what every run does. */
#pragma once

#include "model/trial_result.h"

/* The output of one of CeitInspector's scripts; or, in `log`, of a whole run without scripts. */
struct step_output {
	char *console, *log;
	/* At the moment when the next script began: */
	bool alive;  /* this script was still running */
	bool late;   /* and had used up its time */
	bool others; /* any process was running */
};

struct step_outputs {
	VEC(struct step_output) list;
};

struct config_run_data {
	char *file; /* where the first edit was made */
	uint64_t line;
	struct step_outputs steps;
	enum config_stage
		stage; /* in which the target failed; the scripts' oracles are not applied */
	char *failure;
	bool deadlocked;	     /* it was given up on because no thread could ever wake */
	struct strings read_back;    /* the spellings of the setting that the server gave */
	uint64_t data_bytes;	     /* of a server's golden run: the highest VmData of a process */
	struct strings failed_calls; /* with RECORD_CALLS; see failed_call_text */

	struct config_run *state; /* exists only in the sandbox's init */
};

extern const struct codec step_outputs_codec, config_run_data_codec;

/* An empty one past the end. */
const struct step_output *step_output_at(const struct step_outputs *steps, size_t index);
