/* FNV-1a. Stored ids depend on this hash, so it must not change. */
#pragma once

#include "base/vec.h"

#include <stdint.h>
#include <string.h>

#define HASH_START UINT64_C(0xcbf29ce484222325)

static inline uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t length)
{
	for (size_t i = 0; i < length; i++)
		hash = (hash ^ ((const unsigned char *)bytes)[i]) * UINT64_C(0x100000001b3);
	return hash;
}

/* Includes the NUL, so that ("ab", "c") and ("a", "bc") differ. */
static inline uint64_t hash_string(uint64_t hash, const char *string)
{
	return hash_bytes(hash, string, strlen(string) + 1);
}

static inline uint64_t hash_number(uint64_t hash, uint64_t number)
{
	return hash_bytes(hash, &number, sizeof(number));
}

/* For text that holds pids and times. */
static inline uint64_t hash_without_digits(uint64_t hash, const char *text)
{
	for (; *text; text++)
		if (*text < '0' || *text > '9')
			hash = hash_bytes(hash, text, 1);
	return hash;
}

static inline uint64_t hash_strings(uint64_t hash, const struct strings *strings)
{
	VEC_EACH(string, strings)
		hash = hash_string(hash, *string);
	return hash_number(hash, strings->count);
}
