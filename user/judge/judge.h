/* From what a trial showed to its verdict. docs/campaigns.md has the table. */
#pragma once

#include "judge/golden.h"
#include "model/ruleset.h"
#include "model/verdict.h"

struct judgement {
	enum verdict verdict;
	char *effect;	/* what the target did, as in "gives a wrong result and exits 0" */
	char *evidence; /* how we know; may be NULL */
	char *said;	/* the first line of output that the golden runs lack; may be NULL */
	const struct process_exit
		*death; /* behind a crash or an abort; it points into the observation */
};

struct trial_facts {
	const struct target *target;
	const struct golden_runs *baseline;
	const struct ruleset *rules;
	const struct run_result *run;
};

struct judgement judge_trial(const struct trial_facts *facts);
/* The first death by a signal that neither sysfault, a cap nor a golden run accounts for. */
const struct process_exit *find_unexpected_signal(const struct trial_facts *facts);
void judgement_free(struct judgement *judgement);
