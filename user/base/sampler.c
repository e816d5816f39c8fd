#include "base/sampler.h"

#include "base/map.h"
#include "base/random.h"

#define SPARSE 32 /* a sample of less than one in so many is drawn beforehand */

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
		uint64_t number = random_below(&sampler->state, top + 1);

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
		while (random_below(&sampler->state, sampler->size - sampler->at) >=
		       sampler->wanted)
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
