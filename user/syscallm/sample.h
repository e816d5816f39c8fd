/* The size of a sample, and the values of a random baseline. */
#pragma once

#include "base/sampler.h"
#include "errorload/errorload.h"

/*
 * The sample size, out of `size`, that estimates a proportion within ± `margin` at `confidence`.
 * Both are fractions.
 */
uint64_t sample_size(uint64_t size, double confidence, double margin);

enum random_mode {
	RANDOM_NONE,
	RANDOM_UNIFORM,
	RANDOM_LOG,
};

/* Replaces the result by a random one of the same kind, which depends only on `seed`. */
void random_value_draw(enum random_mode baseline, uint64_t seed, struct fault_value *value);
