/* Function names and source lines for the frames of a stack, from the modules' files. */
#pragma once

#include "base/json_write.h"
#include "model/stack.h"

struct symbols;

/* The modules' paths are taken as being under `root`, which may be NULL. */
struct symbols *symbols_new(const char *root);
void symbols_free(struct symbols *symbols);
DEFINE_AUTO(struct symbols *, symbols_free)

/*
 * An array of frames, innermost first; see model/backtrace.h. A function that was inlined gets a
 * frame of its own, where debug information tells of it.
 */
struct json_object *symbols_describe(struct symbols *symbols, const struct frame *frames,
				     size_t depth);
