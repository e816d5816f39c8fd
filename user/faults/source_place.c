#include "faults/source_place.h"

#include "base/hash.h"
#include "base/path.h"

const struct frame *source_place(const struct backtrace *stack)
{
	const struct frame *own = backtrace_nearest(stack, ORIGIN_OWN);

	if (own)
		return own->language && (own->line || own->function) ? own : NULL;
	for (enum code_origin origin = ORIGIN_LIBRARY; origin <= ORIGIN_RUNTIME; origin++)
		VEC_EACH(frame, &stack->frames)
			if (frame->origin == origin && frame->line &&
			    (origin == ORIGIN_LIBRARY ? frame->language
						      : frame_is_interpreted(frame)))
				return frame;
	return NULL;
}

uint64_t hash_source_lines(uint64_t hash, const struct backtrace *stack, size_t count)
{
	const struct frame *first = source_place(stack);

	for (const struct frame *frame = first;
	     count && frame < stack->frames.items + stack->frames.count; frame++) {
		if (frame->origin != first->origin)
			continue;
		hash = hash_string(hash, path_last(or_empty(frame->file)));
		hash = frame->line
			       ? hash_number(hash, frame->line)
			       : hash_number(hash_without_digits(hash, or_empty(frame->function)),
					     frame->offset);
		count--;
	}
	return hash;
}
