/* Runs one stored trial again. The campaign's directory does not change. */
#pragma once

#include "engine/engine.h"
#include "model/trial_result.h"

struct replay {
	char *target_name;
	struct trial_result stored, result;
	char *changed; /* which of the campaign's inputs have changed since, as a phrase; or NULL */
};

struct replay_options {
	const enum engine_choice *engine; /* NULL for the campaign's own */
	const char *extract; /* a directory for the files that the faults leave; or NULL */
	bool debug;	     /* the result then has no verdict */
};

/*
 * `id` is as result_named takes it. `out` starts zeroed, and needs freeing even
 * after a failure.
 */
int campaign_replay(const char *directory, const char *id, struct replay_options options,
		    struct replay *out, struct error *err);
/* Fails, saying why, if a fault that fired in the campaign did not fire in a replay that passed. */
int replay_check_triggered(const struct replay *replay, struct error *err);
void replay_free(struct replay *replay);
