#include "judge/panic_reader.h"

#include "base/path.h"
#include "language/java_names.h"
#include "language/node.h"
#include "language/python_origin.h"
#include "stack/go_origin.h"
#include "stack/rust_origin.h"

#include <unistd.h>

#define MAX_PRINTED_FRAMES 1024

static enum code_origin origin_of(const struct printed_frame *printed, const char *file)
{
	switch (printed->language) {
	case LANGUAGE_PYTHON:
		return python_origin(file);
	case LANGUAGE_JAVASCRIPT:
		return node_origin(file);
	case LANGUAGE_JAVA:
		return java_origin_by_name(printed->function);
	case LANGUAGE_GO:
		return go_origin(printed->function, file);
	default:
		return rust_origin(printed->function, file);
	}
}

/* A compiler's relative paths may stem from another directory than the target's. */
static char *locate(const struct panic_reader *reader, const char *file)
{
	AUTO_FREE char *path = path_join(reader->directory, file);

	return *file == '/' || access(path, F_OK) == 0 ? TAKE(path) : xstrdup(file);
}

void reader_add_frame(const struct panic_reader *reader, struct backtrace *stack,
		      struct printed_frame printed)
{
	if (stack->frames.count == MAX_PRINTED_FRAMES)
		return;
	AUTO_FREE char *file = locate(reader, printed.file);
	uint64_t line = strtoull(or_empty(printed.line), NULL, 10);

	backtrace_add(stack, &(struct frame){ .module = file,
					      .offset = line,
					      .function = printed.function,
					      .file = file,
					      .line = line,
					      .language = printed.language,
					      .origin = origin_of(&printed, file) });
}

struct panic *reader_add_panic(struct panic_reader *reader, const char *name, const char *message,
			       const char *test, struct backtrace *stack)
{
	struct panic *panic = VEC_ADD(&reader->found);

	*panic = (struct panic){ xstrdup(name), xstrdup(message), copy_or_null(test),
				 .stack = *stack };
	*stack = (struct backtrace){ 0 };
	return panic;
}

void reader_free(struct panic_reader *reader)
{
	VEC_EACH(panic, &reader->found)
		panic_free(panic);
	VEC_FREE(&reader->found);
}

void panic_free(struct panic *panic)
{
	free(panic->name);
	free(panic->message);
	free(panic->test);
	backtrace_free(&panic->stack);
	*panic = (struct panic){ 0 };
}

void reverse_frames(struct backtrace *stack)
{
	struct frame *frames = stack->frames.items;

	for (size_t low = 0, high = stack->frames.count; low + 1 < high; low++, high--) {
		struct frame kept = frames[low];

		frames[low] = frames[high - 1];
		frames[high - 1] = kept;
	}
}
