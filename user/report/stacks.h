/* Selects the frames of a stack that matter to a reader. */
#pragma once

#include "model/backtrace.h"

/* Whether a frame is the program's, and neither the C library's nor inlined from its headers. */
bool frame_is_own(const struct frame *frame);
/* The innermost such frame, or NULL. */
const struct frame *stack_own_frame(const struct backtrace *stack);
/* The innermost of the program's functions that has a name, or "". */
const char *stack_own_function(const struct backtrace *stack);
/* The depth without the frames that call main, which are the same in every program. */
size_t stack_depth_shown(const struct backtrace *stack);
