/*
 * The phases of a run under a wrong configuration. Unlike the shared phases, they stop at the first
 * failure, since the fault never ends. They record a struct config_run_data.
 */
#pragma once

#include "misconf/run_data.h"
#include "run/phases.h"

const struct phase *const *config_default_phases(const struct target *target);
/* `golden` has the output of the scripts in a run with no mutant; it may be NULL. */
struct run_extension config_run_extension(const struct step_outputs *golden);
