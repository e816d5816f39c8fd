/* Reads objects from the memory of CPython. */
#pragma once

#include "language/python_layout.h"

/* The bytes that an object had when it was read. Later objects may take its address. */
struct python_copy {
	uint64_t address;
	struct text bytes;
};

/* 0 if it cannot be read. */
uint64_t python_word_at(pid_t tid, uint64_t address);
bool python_has_type(pid_t tid, const struct python_layout *layout, uint64_t address,
		     const char *name);
/* Both return false for any other object. A string is appended in UTF-8. */
bool python_read_string(pid_t tid, const struct python_layout *layout, uint64_t address,
			struct text *out, struct python_copy *copy);
bool python_read_bytes(pid_t tid, const struct python_layout *layout, uint64_t address,
		       struct text *out, struct python_copy *copy);
