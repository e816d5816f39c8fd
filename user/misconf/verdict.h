/* The verdict of a configuration trial. docs/misconf.md has the table. */
#pragma once

#include "misconf/observation.h"

/* The output of each golden run. */
struct golden_outputs {
	VEC(struct step_outputs) runs;
};

/* Replaces the verdict of `result`, its evidence, and all of `config` but `failed_call`. */
void config_verdict(const struct target *target, const struct golden_outputs *golden,
		    const struct config_fault *edit, const struct misconf_observation *observation,
		    struct trial_result *result);
