#include "report/stacks.h"

#include "base/text.h"
#include "model/backtrace.h"

bool frame_is_own(struct json_object *frame)
{
	return !module_is_libc(json_text(frame, "module")) &&
	       !after_prefix(json_text(frame, "file"), "/usr/include/");
}

size_t stack_depth_shown(struct json_object *stack)
{
	for (size_t i = 0; i < json_count(stack); i++)
		if (after_prefix(json_text(json_at(stack, i), "function"), "__libc_start_"))
			return i;
	return json_count(stack);
}

struct json_object *stack_own_frame(struct json_object *stack)
{
	for (size_t i = 0; i < json_count(stack); i++)
		if (frame_is_own(json_at(stack, i)))
			return json_at(stack, i);
	return NULL;
}

const char *stack_own_function(struct json_object *stack)
{
	size_t depth = stack_depth_shown(stack);

	for (size_t i = 0; i < depth; i++)
		if (frame_is_own(json_at(stack, i)) && *json_text(json_at(stack, i), "function"))
			return json_text(json_at(stack, i), "function");
	return "";
}
