/* When a condition holds, for the engines that no call tells when to ask the matcher. */
#pragma once

#include "engine/engine.h"

/* Notes when it began, and lowers `next` to the time at which the answer changes by itself. */
bool rule_holds_now(struct sf_program *program, size_t index, uint64_t *next);
