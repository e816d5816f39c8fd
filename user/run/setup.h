/* The first phase of a run. */
#pragma once

#include "run/spec.h"

/* Sets the environment, writes the target's files, and runs its "prepare" and "setup" steps. */
extern const struct phase phase_set_up;
