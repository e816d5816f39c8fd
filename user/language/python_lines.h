/* CPython's tables from bytecode to source lines. */
#pragma once

#include "base/text.h"

struct python_place {
	/*
	 * In bytes, of the first of the neighbouring instructions that come from the same piece of
	 * source. Which of them a frame points at changes as the interpreter specializes the code.
	 */
	uint64_t offset;
	int64_t line; /* 0 if the instruction has none */
};

/* Returns false if the table does not cover the offset. */
bool python_find_place(unsigned minor, const struct text *table, int first_line, uint64_t offset,
		       struct python_place *out);
