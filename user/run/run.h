/* The main function of a sandbox's init. */
#pragma once

#include "run/spec.h"

/* Runs the phases in order, and passes the result on through `resources`. */
int run_main(const struct run_spec *spec, const struct run_resources *resources, int scratch,
	     struct error *err);
