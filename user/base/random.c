#include "base/random.h"

/* SplitMix64. Users keep seeds in scripts, so the algorithm must not change. */
uint64_t random_word(uint64_t *state)
{
	uint64_t word = *state += UINT64_C(0x9e3779b97f4a7c15);

	word = (word ^ word >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	word = (word ^ word >> 27) * UINT64_C(0x94d049bb133111eb);
	return word ^ word >> 31;
}

uint64_t random_below(uint64_t *state, uint64_t bound)
{
	uint64_t word = random_word(state);

	while (word < -bound % bound) /* these would favour the low results */
		word = random_word(state);
	return word % bound;
}

double random_fraction(uint64_t *state)
{
	return (double)(random_word(state) >> 11) * 0x1p-53;
}
