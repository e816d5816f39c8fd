/* Finds what a thread is running among the states that CPython keeps for its threads. */
#pragma once

#include "base/map.h"
#include "language/python_layout.h"

#define PYTHON_MAX_NESTED 8

struct python_threads {
	const struct python_layout *layout;
	uint64_t runtime;      /* the address of _PyRuntime */
	struct map last_state; /* an address, by thread pointer */
};

/* A thread that has entered a subinterpreter has a stack there, and one where it came from. */
struct python_stacks {
	size_t count;
	uint64_t top_frames[PYTHON_MAX_NESTED]; /* the innermost stack first */
};

struct python_stacks python_stacks_of(struct python_threads *threads,
				      const struct thread_view *view);
void python_threads_free(struct python_threads *threads);
