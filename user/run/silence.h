/* A command whose peer has fallen silent hangs only if it waits with no timeout of its own. */
#pragma once

#include "run/state.h"

/*
 * Waits for a command while its peer is silent. Returns the deadline that then holds for it: one
 * that has passed if it waits for ever, and a later one if the silence had to be ended.
 */
uint64_t await_silence(struct run *run, uint64_t deadline);
