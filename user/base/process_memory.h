/* The memory of another process. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Reads up to `length` bytes, and returns how many it got. */
size_t memory_read(pid_t tid, uint64_t address, void *buffer, size_t length);
/* Writes even to read-only memory. Returns whether all of it was written. */
bool memory_write(pid_t tid, uint64_t address, const void *bytes, size_t length);

static inline bool memory_read_all(pid_t tid, uint64_t address, void *buffer, size_t length)
{
	return memory_read(tid, address, buffer, length) == length;
}
