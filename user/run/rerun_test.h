/* The last phase of a command's run: the user's checks, and a rerun on what the faults have left.
 */
#pragma once

#include "run/phases.h"

extern const struct phase phase_rerun_test;

/* The work of that phase. */
int rerun_test(struct phase_context *context, struct error *err);
