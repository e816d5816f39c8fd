/* Keeps an injector on each instance that the present phase concerns, and records what they do. */
#pragma once

#include "experiment/state.h"

/*
 * Starts the injectors that are missing, and lets the ready ones begin once the phase has its
 * origin. Returns whether every instance has one that has come as far as `stage`.
 */
bool injections_keep(struct experiment_state *state, enum injection_stage stage);
void injections_receive(struct experiment_state *state);
/* Dismisses those that have not begun. The others end by themselves, with the phase. */
void injections_end(struct experiment_state *state);
/* Whether no fault holds. */
bool injections_are_done(const struct experiment_state *state);
/* Whether their traces are complete too. */
bool injections_have_exited(const struct experiment_state *state);
void injections_free(struct experiment_state *state);
