/*
 * Stacks as they are stored and shown: JSON arrays of objects with "module" and "offset", and with
 * "function", "file" and "line" where those are known.
 */
#pragma once

#include "base/json_write.h"
#include "model/stack.h"

struct json_object *frame_to_json(const struct frame *frame);
/* With no names yet. */
struct json_object *frames_to_json(const struct frame *frames, size_t depth);
/* The reverse. The module names belong to `array`, and the caller frees the result. */
struct frame *frames_from_json(struct json_object *array, size_t *depth);

/* "flushAppendOnlyFile (aof.c:1210)", or "cksum+0x4c2e". Safe for a terminal. */
char *frame_text(struct json_object *frame);
/* Whether the module is the C library, or its loader. */
bool module_is_libc(const char *module);
bool module_is_loader(const char *module);
/* How many of the innermost frames are in the C library. */
size_t frames_in_libc(struct json_object *stack);
