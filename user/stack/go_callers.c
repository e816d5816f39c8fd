#include "stack/go_callers.h"

static bool is_in(struct symbols *symbols, const struct frame *frame, const char *function)
{
	const struct frame *named = symbols_caller(symbols, frame);

	return named->language == LANGUAGE_GO && strcmp(named->function, function) == 0;
}

/* `frame` has its stack pointer at `sp`, and its module at `start`. */
static bool walk_goroutine(struct symbols *symbols, struct thread_view *view, struct frame frame,
			   uint64_t start, uint64_t sp, struct backtrace *out)
{
	while (out->frames.count < SF_MAX_FRAMES && !is_in(symbols, &frame, "runtime.goexit")) {
		int size = symbols_go_frame_size(symbols, &frame);
		uint64_t pc = 0;

		if (size < 0 || !thread_view_read(view, sp + size, &pc))
			return false;
		sp += size + view->registers.word_size;
		frame.offset = pc - start;
		backtrace_add(out, &frame);
		/* Beyond a call from C back into Go, the stacks change again. */
		if (is_in(symbols, &frame, "runtime.cgocallback"))
			break;
	}
	return true;
}

enum go_callers go_callers_read(struct symbols *symbols, const struct stack *native,
				struct thread_view *view, struct backtrace *out)
{
	const struct sf_layout *layout = &native->layout;

	if (native->depth < 2 || layout->frames != native->depth || view->registers.link)
		return GO_CALLERS_UNKNOWN;
	const struct frame *last = &native->frames[native->depth - 1];

	if (module_is_libc(last->module) ||
	    symbols_language(symbols, last->module) != LANGUAGE_GO ||
	    !is_in(symbols, last, "runtime.asmcgocall"))
		return GO_CALLERS_UNKNOWN;
	/* Above its return address, that function keeps how deep the goroutine is, and which it is.
	 */
	uint32_t place = SF_SLOT_PLACE(layout->slots[layout->frames - 1]);
	uint64_t start = thread_view_word(view, place) - last->offset;
	uint64_t depth = thread_view_word(view, place + 1), top = 0;
	uint64_t goroutine = thread_view_word(view, place + 2);
	AUTO(backtrace_free) struct backtrace callers = { 0 };

	if (!goroutine)
		return depth ? GO_CALLERS_NONE : GO_CALLERS_UNKNOWN;
	/* The top of its stack is the second word of the runtime's `g`. */
	if (!thread_view_read(view, goroutine + view->registers.word_size, &top) ||
	    !walk_goroutine(symbols, view, *last, start, top - depth, &callers))
		return GO_CALLERS_UNKNOWN;
	VEC_EACH(frame, &callers.frames)
		backtrace_add(out, frame);
	return GO_CALLERS_FOUND;
}
