/* Where a stack is in the source of a Go, Rust or interpreted program. */
#pragma once

#include "model/backtrace.h"

/*
 * The nearest frame of the user's, or else of a library's, or else of an interpreter's standard
 * library. NULL if that frame is C's or C++'s, or does not tell one place from another.
 */
const struct frame *source_place(const struct backtrace *stack);
/* Hashes that frame's line, and those of its nearest callers of the same origin. */
uint64_t hash_source_lines(uint64_t hash, const struct backtrace *stack, size_t count);
