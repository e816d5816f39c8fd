#include "report/stacks.h"

bool frame_is_own(const struct frame *frame)
{
	return !module_is_libc(or_empty(frame->module)) &&
	       !after_prefix(or_empty(frame->file), "/usr/include/");
}

size_t stack_depth_shown(const struct backtrace *stack)
{
	for (size_t i = 0; i < stack->frames.count; i++)
		if (after_prefix(or_empty(stack->frames.items[i].function), "__libc_start_"))
			return i;
	return stack->frames.count;
}

const struct frame *stack_own_frame(const struct backtrace *stack)
{
	VEC_EACH(frame, &stack->frames)
		if (frame_is_own(frame))
			return frame;
	return NULL;
}

const char *stack_own_function(const struct backtrace *stack)
{
	size_t depth = stack_depth_shown(stack);

	for (size_t i = 0; i < depth; i++) {
		const struct frame *frame = &stack->frames.items[i];

		if (frame_is_own(frame) && *or_empty(frame->function))
			return frame->function;
	}
	return "";
}
