/*
 * Real short reads and writes: the call runs with a smaller length, which is restored afterwards.
 */
#pragma once

#include "model/event.h"

/* A register or a word of memory, and what it held. */
struct saved_word {
	int arg; /* -1 for memory */
	uint64_t address, value;
};

struct short_io_undo {
	struct saved_word saved[2];
	size_t count;
};

/* How many bytes the stopped call asks to move; 0 if it moves none. */
uint64_t short_io_length(const struct event *call);
void short_io_apply(const struct event *call, uint64_t length, struct short_io_undo *out);
/* Changes any argument in the same way. */
void short_io_set_arg(const struct event *call, int arg, uint64_t value, struct short_io_undo *out);
/* Programs rely on the kernel leaving their registers and their iovecs as they were. */
void short_io_restore(const struct event *call, struct short_io_undo *short_io);
