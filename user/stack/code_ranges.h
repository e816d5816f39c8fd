/*
 * Where a process has code that comes from files. libdw takes any mapped file for a module, along
 * with the memory between its parts, and does not notice when other code has taken its place.
 */
#pragma once

#include "base/vec.h"

#include <sys/types.h>

struct code_range {
	uint64_t start, end;
	char *path;
};

struct code_ranges {
	VEC(struct code_range) ranges;
};

/* Replaces the ranges with those in a text such as /proc/PID/maps. */
void code_ranges_parse(struct code_ranges *code, const char *maps);
void code_ranges_free(struct code_ranges *code);

/* The range of an address, which may be that after its last instruction; or NULL. */
const struct code_range *code_ranges_find(const struct code_ranges *code, uint64_t address);
bool code_range_is_still_mapped(const struct code_range *range, pid_t pid);
