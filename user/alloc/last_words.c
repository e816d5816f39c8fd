#include "alloc/last_words.h"

bool is_about_memory(const char *text)
{
	return strcasestr(text, "memory") || strcasestr(text, "alloc");
}

bool said_out_of_memory(const struct judge_input *input)
{
	AUTO(strings_free) struct strings lines = { 0 };

	golden_new_lines(input->golden, input->run, true, &lines);
	VEC_EACH(line, &lines)
		if (is_about_memory(*line))
			return true;
	return false;
}

static size_t common_outer_frames(const struct backtrace *one, const struct backtrace *other)
{
	size_t count = 0;

	for (; count < one->frames.count && count < other->frames.count; count++) {
		const struct frame *a = &one->frames.items[one->frames.count - 1 - count];
		const struct frame *b = &other->frames.items[other->frames.count - 1 - count];

		if (a->offset != b->offset || strcmp(a->module, b->module) != 0)
			break;
	}
	return count;
}

bool crashed_while_reporting(const struct backtrace *allocation, const struct backtrace *report,
			     const struct backtrace *crash)
{
	return common_outer_frames(crash, report) > common_outer_frames(crash, allocation);
}
