#include "base/auxv.h"

#include <elf.h>
#include <string.h>

static uint64_t word_at(const char *bytes, size_t word_size)
{
	uint64_t word = 0;

	memcpy(&word, bytes, word_size);
	return word;
}

uint64_t auxv_value(const void *vector, size_t size, uint64_t type)
{
	const char *bytes = vector;
	/* In a 32-bit program, the upper half is the first entry's value, which is never 0. */
	size_t word = size >= 8 && word_at(bytes, 8) > UINT32_MAX ? 4 : 8;

	for (size_t at = 0; at + 2 * word <= size && word_at(bytes + at, word) != AT_NULL;
	     at += 2 * word)
		if (word_at(bytes + at, word) == type)
			return word_at(bytes + at + word, word);
	return 0;
}
