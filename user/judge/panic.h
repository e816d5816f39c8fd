/*
 * A panic is an error of the program itself, such as a nil dereference, that its runtime reports in
 * the output. The injected error, an assertion and an error that the program handled are none.
 */
#pragma once

#include "judge/exits.h"
#include "judge/panic_reader.h"

/*
 * Fills `out`, which starts zeroed, with the first panic that no golden run has and that the user's
 * code or a library is to blame for. Adds to `not_covered` what it cannot judge.
 */
bool find_panic(const struct judge_input *input, struct panic *out, struct strings *not_covered);
