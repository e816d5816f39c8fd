#include "syscallm/sample.h"

#include "base/random.h"
#include "syscall/names.h"

#include <math.h>

#define CHANCE_OF_ZERO 0.005 /* which a logarithmic scale lacks */

/* To three decimals, as tables give it: 1.960 for 95 %. */
static double z_score(double confidence)
{
	double low = 0, high = 10;

	for (int i = 0; i < 50; i++) {
		double middle = (low + high) / 2;

		*(erf(middle / M_SQRT2) < confidence ? &low : &high) = middle;
	}
	return round(low * 1000) / 1000;
}

/* Cochran's formula, with the correction for a finite population. */
uint64_t sample_size(uint64_t size, double confidence, double margin)
{
	double unbounded = pow(z_score(confidence) / (2 * margin), 2);
	double needed = ceil(unbounded / (1 + (unbounded - 1) / (double)size));

	return needed < (double)size ? (uint64_t)needed : size;
}

void random_value_draw(enum random_mode baseline, uint64_t seed, struct fault_value *value)
{
	if (baseline == RANDOM_NONE)
		return;
	if (value->kind == RESULT_ERROR)
		value->result = baseline == RANDOM_LOG
					? -(int64_t)pow(ERRNO_LIMIT, random_fraction(&seed))
					: -1 - (int64_t)random_below(&seed, ERRNO_LIMIT);
	else if (baseline == RANDOM_UNIFORM)
		value->result = (int64_t)random_word(&seed);
	else if (random_fraction(&seed) < CHANCE_OF_ZERO)
		value->result = 0;
	else
		value->result = (int64_t)(uint64_t)exp2(64 * random_fraction(&seed));
}
