/* A call stack as it is stored and shown. Unlike struct stack, it owns its frames' strings. */
#pragma once

#include "base/codec.h"
#include "base/optional.h"
#include "model/stack.h"

struct backtrace {
	VEC(struct frame) frames; /* innermost first */
};

extern const struct codec backtrace_codec, code_origin_codec, language_codec;

/* Appends a copy of the frame. Without an origin, it gets that of its module. */
void backtrace_add(struct backtrace *backtrace, const struct frame *frame);
/* Both return a new backtrace. `stack` may be NULL. */
struct backtrace backtrace_of_stack(const struct stack *stack);
struct backtrace backtrace_copy(const struct backtrace *backtrace);
void backtrace_free(struct backtrace *backtrace);
/* How many of the innermost frames are in the C library. */
size_t backtrace_libc_depth(const struct backtrace *backtrace);
/* The innermost frame of that origin; or NULL. */
const struct frame *backtrace_nearest(const struct backtrace *backtrace, enum code_origin origin);

/* "redis-server", though that is a link to a file of another name. */
const char *frame_module_name(const struct frame *frame);
/* "flushAppendOnlyFile (aof.c:1210)", or "cksum+0x4c2e". Safe for a terminal. */
char *frame_text(const struct frame *frame);

/*
 * The length of a native function's name without what an optimiser appends to a clone, as in
 * "load.constprop.0". Files of known findings hold names that were cut so, so it cannot change.
 */
size_t function_name_length(const char *function);

/* The C library includes its dynamic loader. */
bool module_is_libc(const char *module);
bool module_is_loader(const char *module);
/* Whose a native module is, as far as its path tells. */
enum code_origin module_origin(const char *module);
