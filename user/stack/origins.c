#include "stack/origins.h"

#include <sys/param.h>

static bool is_named(const struct frame *frame, const char *function)
{
	return strcmp(or_empty(frame->function), function) == 0;
}

/* The code that starts a program has the names of C, and that of a Rust test has the crate's. */
static bool starts_program(const struct backtrace *stack, size_t i)
{
	const struct frame *frame = &stack->frames.items[i];

	if (frame->language == LANGUAGE_RUST)
		return i && has_suffix(or_empty(frame->function), "::main") &&
		       after_prefix(or_empty(frame[-1].function), "test::test_main");
	if (i && is_named(frame, "main"))
		return after_prefix(or_empty(frame[-1].function), "std::rt::lang_start");
	return is_named(frame, "_start");
}

/*
 * A thread or a test is often inlined into the library's function that calls it. Without lines,
 * that function is all that is left of the user's code.
 */
static bool hides_own_code(const struct frame *frame)
{
	return frame->language == LANGUAGE_RUST && !frame->file &&
	       (strstr(or_empty(frame->function), "::__rust_begin_short_backtrace") ||
		is_named(frame, "core::ops::function::FnOnce::call_once"));
}

static bool passes_call_to_c(const struct frame *frame)
{
	const char *function = or_empty(frame->function);

	return is_named(frame, "runtime.asmcgocall") || is_named(frame, "runtime.cgocall") ||
	       strstr(function, "._Cfunc_") || strstr(function, "._C2func_");
}

/* The C code in a Go program belongs to the Go code that calls it. Unknown without such code. */
static enum code_origin origin_of_c(const struct backtrace *stack, size_t i)
{
	const struct frame *frames = stack->frames.items;
	const char *function = or_empty(frames[i].function);
	bool is_stub = after_prefix(function, "_cgo_") && strstr(function, "func_");

	if (!is_stub && (after_prefix(function, "_cgo_") || after_prefix(function, "x_cgo_")))
		return ORIGIN_RUNTIME;
	for (size_t j = i + 1; j < stack->frames.count; j++)
		if (frames[j].language == LANGUAGE_GO && !passes_call_to_c(&frames[j]) &&
		    strcmp(frames[j].module, frames[i].module) == 0)
			return is_stub ? ORIGIN_RUNTIME : frames[j].origin;
	return ORIGIN_UNKNOWN;
}

void origins_settle(struct backtrace *stack)
{
	bool shows_callee = false; /* the user's code, or Rust's test runner */
	bool has_compiled = false;

	for (size_t i = 0; i < stack->frames.count; i++) {
		struct frame *frame = &stack->frames.items[i];
		enum code_origin caller = frame->language ? ORIGIN_UNKNOWN : origin_of_c(stack, i);

		frame->origin = MAX(frame->origin, caller);
		has_compiled |= frame->language == LANGUAGE_GO || frame->language == LANGUAGE_RUST;
		if (has_compiled && !frame_is_interpreted(frame) && starts_program(stack, i))
			frame->origin = ORIGIN_RUNTIME;
		else if (!shows_callee && hides_own_code(frame))
			frame->origin = module_origin(frame->module);
		shows_callee |= frame->origin == ORIGIN_OWN ||
				after_prefix(or_empty(frame->function), "test::");
	}
}
