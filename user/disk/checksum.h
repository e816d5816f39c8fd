/*
 * A checksum of a file that is the sum of the checksums of its ranges, so that a write updates it
 * at the cost of the write. Zeros add nothing.
 */
#pragma once

#include <stdint.h>

/* Of up to `length` bytes at `offset` in `fd`, taken to lie at `position` in their file. */
uint64_t checksum_range(int fd, uint64_t offset, uint64_t length, uint64_t position);

static inline uint64_t checksum_file(int fd)
{
	return checksum_range(fd, 0, INT64_MAX, 0);
}
