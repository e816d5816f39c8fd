/* A command whose peer has fallen silent hangs only if it waits with no timeout of its own. */
#pragma once

#include "run/state.h"

/*
 * For a command that has outlasted its timeout. If it waits for a silent peer and may yet give up,
 * this waits longer, and at last ends the silence. Returns whether the command is then worth
 * waiting for.
 */
bool outwait_silence(struct run *run);
