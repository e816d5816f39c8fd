/* Tells the allocations that the C library and the loader make for themselves. */
#pragma once

#include "alloc/programs.h"
#include "model/stack.h"

/* How many of the innermost frames are in the C library. */
size_t frames_in_libc(const struct frame *frames, size_t depth);
/* The frames start at the allocator's caller. */
bool is_library_use(struct programs *programs, const struct frame *frames, size_t depth);
