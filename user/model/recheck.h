/* What became of a campaign's findings in a new build of the program. */
#pragma once

#include "model/trial_result.h"

enum recheck_status {
	RECHECK_NOT_FOUND,
	RECHECK_STILL_THERE,
	RECHECK_FIXED,
	RECHECK_STATUS_COUNT
};

struct rechecked {
	bool wanted;
	uint64_t number; /* in the campaign's report */
	char *id;
	struct trial_result before;
	enum recheck_status status;
	char *reason; /* for that status, as a phrase */
	uint64_t trials,
		clean_trials;	 /* that ran now; whose faults fired at its sites without harm */
	struct trial_result now; /* the trial that shows that it is still there */
};

struct recheck {
	char *target_name;
	VEC(struct rechecked) findings; /* all of the campaign's */
};

/* Of the wanted findings. */
size_t recheck_count(const struct recheck *recheck, enum recheck_status status);
bool recheck_passed(const struct recheck *recheck);
void recheck_free(struct recheck *recheck);
