/* Seeded random numbers. Each call advances `state`. */
#pragma once

#include <stdint.h>

uint64_t random_word(uint64_t *state);
uint64_t random_below(uint64_t *state, uint64_t bound);
/* From 0 up to, but not including, 1. */
double random_fraction(uint64_t *state);
