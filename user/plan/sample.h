/* Seeded draws: which trials to keep, and the values of a random baseline. */
#pragma once

#include "base/vec.h"
#include "errorload/errorload.h"

/* Gives `wanted` of the numbers below `size`, in rising order; each choice is equally likely. */
struct sampler {
	uint64_t state, size, wanted;
	uint64_t at;	     /* the next number to consider, or the next of `drawn` */
	VEC(uint64_t) drawn; /* of a sparse sample, beforehand */
};

/* Time and memory grow with `wanted`, not with `size`. */
void sampler_start(struct sampler *sampler, uint64_t size, uint64_t wanted, uint64_t seed);
bool sampler_next(struct sampler *sampler, uint64_t *out);
void sampler_free(struct sampler *sampler);

/* How many of `size` tell a share within ± `margin` at that `confidence`. Both are fractions. */
uint64_t sample_size(uint64_t size, double confidence, double margin);

enum baseline {
	BASELINE_NONE,
	BASELINE_UNIFORM,
	BASELINE_LOG,
};

/* Replaces the result by a random one of the same kind, which depends only on `seed`. */
void baseline_draw(enum baseline baseline, uint64_t seed, struct fault_value *value);
