/* Reads CPython's strings and bytes. */
#pragma once

#include "language/python_layout.h"

/* The bytes that an object had when it was read. Later objects may take its address. */
struct python_copy {
	uint64_t address;
	struct text bytes;
};

bool python_has_type(pid_t tid, const unsigned char *object, const char *name);
/* Both return false for any other object. A string is appended in UTF-8. */
bool python_read_string(pid_t tid, const struct python_layout *layout, uint64_t address,
			struct text *out, struct python_copy *copy);
bool python_read_bytes(pid_t tid, uint64_t address, struct text *out, struct python_copy *copy);
