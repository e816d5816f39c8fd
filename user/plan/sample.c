#include "plan/sample.h"

#include "base/map.h"
#include "syscall/names.h"

#include <math.h>

#define SPARSE 32	     /* a sample of less than one in so many is drawn beforehand */
#define CHANCE_OF_ZERO 0.005 /* which a logarithmic scale lacks */

/* SplitMix64. Seeds are kept in scripts, so it cannot change. */
static uint64_t next_word(uint64_t *state)
{
	uint64_t word = *state += UINT64_C(0x9e3779b97f4a7c15);

	word = (word ^ word >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	word = (word ^ word >> 27) * UINT64_C(0x94d049bb133111eb);
	return word ^ word >> 31;
}

static uint64_t next_below(uint64_t *state, uint64_t bound)
{
	uint64_t word = next_word(state);

	while (word < -bound % bound) /* these would favour the low results */
		word = next_word(state);
	return word % bound;
}

static double next_fraction(uint64_t *state)
{
	return (double)(next_word(state) >> 11) * 0x1p-53;
}

static int compare_numbers(const void *a, const void *b)
{
	uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;

	return (left > right) - (left < right);
}

/* Floyd's algorithm. */
static void draw_all(struct sampler *sampler)
{
	struct map taken = { 0 };

	for (uint64_t top = sampler->size - sampler->wanted; top < sampler->size; top++) {
		uint64_t number = next_below(&sampler->state, top + 1);

		if (map_get(&taken, number))
			number = top;
		map_put(&taken, number, sampler);
		*VEC_ADD(&sampler->drawn) = number;
	}
	map_free(&taken, NULL);
	VEC_SORT(&sampler->drawn, compare_numbers);
}

void sampler_start(struct sampler *sampler, uint64_t size, uint64_t wanted, uint64_t seed)
{
	*sampler = (struct sampler){ .state = seed,
				     .size = size,
				     .wanted = wanted < size ? wanted : size };
	if (wanted < size / SPARSE)
		draw_all(sampler);
}

bool sampler_next(struct sampler *sampler, uint64_t *out)
{
	if (!sampler->wanted)
		return false;
	if (sampler->drawn.count) {
		*out = sampler->drawn.items[sampler->at++];
	} else {
		while (next_below(&sampler->state, sampler->size - sampler->at) >= sampler->wanted)
			sampler->at++;
		*out = sampler->at++;
	}
	sampler->wanted--;
	return true;
}

void sampler_free(struct sampler *sampler)
{
	VEC_FREE(&sampler->drawn);
}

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
	double endless = pow(z_score(confidence) / (2 * margin), 2);
	double needed = ceil(endless / (1 + (endless - 1) / (double)size));

	return needed < (double)size ? (uint64_t)needed : size;
}

void baseline_draw(enum baseline baseline, uint64_t seed, struct fault_value *value)
{
	if (baseline == BASELINE_NONE)
		return;
	if (value->kind == RESULT_ERROR)
		value->result = baseline == BASELINE_LOG
					? -(int64_t)pow(ERRNO_LIMIT, next_fraction(&seed))
					: -1 - (int64_t)next_below(&seed, ERRNO_LIMIT);
	else if (baseline == BASELINE_UNIFORM)
		value->result = (int64_t)next_word(&seed);
	else if (next_fraction(&seed) < CHANCE_OF_ZERO)
		value->result = 0;
	else
		value->result = (int64_t)(uint64_t)exp2(64 * next_fraction(&seed));
}
