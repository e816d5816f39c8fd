/* Compiles a test suite once for each worker, in the sandbox, so that no trial has to. */
#pragma once

#include "run/state.h"

#define MAX_TEST_BUILD (900 * SECOND)

/*
 * A worker's first run compiles the tests and packs the new files, and its later runs unpack them.
 * If that fails, the target's own command compiles them or shows why it cannot.
 */
int test_build_provide(struct run *run, struct error *err);
