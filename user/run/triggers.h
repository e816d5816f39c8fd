/* Begins each fault of a run when its trigger comes. */
#pragma once

#include "run/phases.h"

/* Fails if a trigger names a phase that the run does not have. */
int triggers_check(const struct run_spec *spec, struct error *err);
/* Call it before each phase. */
int triggers_begin_phase(struct phase_context *context, const struct phase *phase,
			 struct error *err);
