#include "model/place.h"

enum code_origin frame_origin(const struct frame *frame)
{
	if (frame->origin == ORIGIN_OWN && after_prefix(or_empty(frame->file), "/usr/include/"))
		return ORIGIN_LIBRARY;
	return frame->origin;
}

bool backtrace_calls_main(const struct backtrace *stack, size_t index)
{
	const struct frame *frames = stack->frames.items;

	if (frame_is_interpreted(&frames[index]))
		return false;
	/* They are __libc_start_call_main, __libc_start_main and _start. */
	for (size_t back = 0; back <= index && back < 3; back++)
		if (after_prefix(or_empty(frames[index - back].function), "__libc_start_"))
			return true;
	return false;
}

static const struct frame *nearest(const struct backtrace *stack, enum code_origin origin)
{
	for (size_t i = 0; i < stack->frames.count; i++)
		if (frame_origin(&stack->frames.items[i]) == origin &&
		    !backtrace_calls_main(stack, i))
			return &stack->frames.items[i];
	return NULL;
}

const struct frame *backtrace_place(const struct backtrace *stack)
{
	const struct frame *own = nearest(stack, ORIGIN_OWN);

	return own ? own : nearest(stack, ORIGIN_LIBRARY);
}

struct place trial_result_place(const struct trial_result *result)
{
	const struct backtrace *culprit = trial_result_culprit(result);
	const struct backtrace *stacks[] = {
		result->verdict == VERDICT_CRASH ? &result->crash_stack : culprit,
		culprit,
		&result->stack,
	};
	struct place best = { 0 };

	for (size_t i = 0; i < COUNT_OF(stacks); i++) {
		const struct frame *frame = backtrace_place(stacks[i]);
		enum code_origin origin = frame ? frame_origin(frame) : ORIGIN_RUNTIME;

		/* What the C library flushes at exit is the program's, though at no line of it. */
		if (!frame && backtrace_nearest(stacks[i], ORIGIN_OWN))
			origin = ORIGIN_OWN;
		if (stacks[i]->frames.count && (!best.stack || origin < best.origin))
			best = (struct place){ stacks[i], frame, origin };
	}
	return best;
}

void json_put_location(struct json_object *object, const struct frame *frame)
{
	if (!frame || (!frame->file && !frame->function))
		return;

	struct json_object *location = json_put(object, "location", json_new_object());

	json_put_string(location, "file", frame->file);
	if (frame->line)
		json_put_u64(location, "line", frame->line);
	json_put_string(location, "function", frame->function);
}
