#include "judge/byte_diff.h"

#include "judge/size_diff.h"

#include <sys/param.h>

#define BYTE_MARGIN 8 /* a binary number's upper bytes vary too, only more slowly */

/* The goldens have one size. Bytes must be equal unless they lie near one that varies. */
static bool bytes_fit(const struct artifact *const *goldens, size_t count,
		      const struct artifact *trial)
{
	const char *first = goldens[0]->content.bytes;
	size_t size = goldens[0]->size, varying = 0;
	AUTO_FREE bool *free_to_vary = xcalloc(size, sizeof(bool));
	bool fit = trial->size == size;

	for (size_t at = 0; at < size; at++) {
		bool varies = false;

		for (size_t i = 1; i < count; i++)
			varies |= goldens[i]->content.bytes[at] != first[at];
		varying += varies;
		for (size_t near = at - MIN(at, BYTE_MARGIN);
		     varies && near < MIN(size, at + BYTE_MARGIN); near++)
			free_to_vary[near] = true;
	}
	/* Compressed or encrypted: a changed time changes everything behind it, even the size. */
	if (varying > size / 4)
		return size_fits(trial->size, size, size);
	for (size_t at = 0; fit && at < size; at++)
		fit = free_to_vary[at] || trial->content.bytes[at] == first[at];
	return fit;
}

char *byte_diff_compare(const struct artifact *const *goldens, size_t count,
			const struct artifact *trial)
{
	bool kept = trial->content.length == trial->size, constant = true;
	uint64_t min = UINT64_MAX, max = 0;

	for (size_t i = 0; i < count; i++) {
		kept &= goldens[i]->content.length == goldens[i]->size;
		constant &= goldens[i]->hash == goldens[0]->hash;
		min = MIN(min, goldens[i]->size);
		max = MAX(max, goldens[i]->size);
	}
	if (!constant && (kept && min == max ? bytes_fit(goldens, count, trial)
					     : size_fits(trial->size, min, max)))
		return NULL;
	return describe_size(trial->size, goldens[0]->size);
}
