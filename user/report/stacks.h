/* Which frames of a stack matter to a reader. */
#pragma once

#include "base/json_read.h"

/* Whether a frame is the program's, and neither the C library's nor inlined from its headers. */
bool frame_is_own(struct json_object *frame);
/* The innermost such frame, or NULL. */
struct json_object *stack_own_frame(struct json_object *stack);
/* The innermost of the program's functions that has a name, or "". */
const char *stack_own_function(struct json_object *stack);
/* The depth without the frames that call main, which are the same in every program. */
size_t stack_depth_shown(struct json_object *stack);
