/* Seeded sampling without replacement. */
#pragma once

#include "base/vec.h"

#include <stdbool.h>
#include <stdint.h>

/* Gives `wanted` of the numbers below `size`, in rising order; each choice is equally likely. */
struct sampler {
	uint64_t state, size, wanted;
	uint64_t at;	     /* the next number to consider, or the next of `drawn` */
	VEC(uint64_t) drawn; /* the numbers of a sparse sample, drawn up front */
};

/* Time and memory grow with `wanted`, not with `size`. */
void sampler_start(struct sampler *sampler, uint64_t size, uint64_t wanted, uint64_t seed);
bool sampler_next(struct sampler *sampler, uint64_t *out);
void sampler_free(struct sampler *sampler);
