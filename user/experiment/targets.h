/* Keeps the list of each target's instances, through their restarts. */
#pragma once

#include "experiment/state.h"

/* Fails, naming the target's line, unless it has instances and none includes sysfault. */
int target_check(const struct experiment *experiment, size_t target,
		 const struct attach_instances *instances, struct error *err);
/* Puts the file and the target's line in front of an error. Returns -1. */
int target_error(const struct experiment *experiment, size_t target, struct error *err);

int targets_watch(struct experiment_state *state, struct error *err);
void targets_receive(struct experiment_state *state);
bool targets_are_listed(const struct experiment_state *state);
void targets_free(struct experiment_state *state);
