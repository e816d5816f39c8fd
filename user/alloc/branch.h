/* The machine's direct calls and jumps. */
#pragma once

#include "base/memory.h"

#ifdef __x86_64__
#define BRANCH_SIZE 5
#define BRANCH_ALIGNMENT 1
#else
#define BRANCH_SIZE 4
#define BRANCH_ALIGNMENT 4
#endif

struct branch {
	bool is_call;
	int64_t distance; /* from the start of the instruction */
};

/* Whether the BRANCH_SIZE bytes read as one. */
bool branch_decode(const unsigned char *code, struct branch *out);
/* Returns false if the distance is too great. */
bool branch_encode(struct branch branch, unsigned char *code);
