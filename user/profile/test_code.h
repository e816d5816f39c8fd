/* Tells the code under test from the tests, their runner and the compiler. */
#pragma once

#include "profile/profile.h"

/* Whether some site was reached from within pytest, or the test runner of Go, Rust or Node. */
bool profile_shows_tests(const struct profile *profile);

/* Whether it is the user's own, and no part of a test. */
bool frame_is_under_test(const struct frame *frame);
/* Whether such a frame is nearer than the runner's, in a process that is no build tool. */
bool reaches_code_under_test(const struct backtrace *stack);
/* The test that the stack is in, as a new string; or NULL. */
char *test_of_stack(const struct backtrace *stack);
