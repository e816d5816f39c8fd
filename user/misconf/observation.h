/*
 * All that the verdict of a configuration trial depends on. It is stored with the trial, so that
 * the trial can be judged again by other oracles and filters.
 */
#pragma once

#include "judge/exits.h"
#include "misconf/run_data.h"

struct misconf_observation {
	bool fired; /* the file was read */
	char *file; /* where the mutant was */
	uint64_t line;
	struct step_outputs steps; /* without scripts, only the lines that the golden runs lack */
	bool crashed_or_hung;
	enum verdict verdict; /* which of those two, with `effect` and `evidence` */
	char *effect, *evidence;
	enum config_stage stage; /* as in struct config_run_data, and so are the next two */
	char *failure;
	struct strings read_back;
	bool ended_early;
};

extern const struct codec misconf_observation_codec;

/* `crashed` is the process behind a crash, or NULL. */
struct misconf_observation misconf_observe(const struct judge_input *input,
					   const struct process_exit *crashed);
void misconf_observation_free(struct misconf_observation *observation);
