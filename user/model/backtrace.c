#include "model/backtrace.h"

#include "base/path.h"
#include "base/quote.h"

#include <inttypes.h>

static const struct codec_field frame_fields[] = {
	ALWAYS(struct frame, module, "module"),	      ALWAYS(struct frame, offset, "offset"),
	OPTIONAL(struct frame, function, "function"), OPTIONAL(struct frame, file, "file"),
	OPTIONAL(struct frame, line, "line"),	      { 0 },
};
static const struct codec frame_codec = STRUCT_CODEC(struct frame, frame_fields);
const struct codec backtrace_codec = LIST_CODEC(&frame_codec);

void backtrace_add(struct backtrace *backtrace, const struct frame *frame)
{
	*VEC_ADD(&backtrace->frames) = (struct frame){
		.module = xstrdup(or_empty(frame->module)),
		.offset = frame->offset,
		.function = copy_or_null(frame->function),
		.file = copy_or_null(frame->file),
		.line = frame->line,
	};
}

struct backtrace backtrace_of_stack(const struct stack *stack)
{
	struct backtrace backtrace = { 0 };

	for (size_t i = 0; stack && i < stack->depth; i++)
		backtrace_add(&backtrace, &stack->frames[i]);
	return backtrace;
}

struct backtrace backtrace_copy(const struct backtrace *backtrace)
{
	struct backtrace copy = { 0 };

	VEC_EACH(frame, &backtrace->frames)
		backtrace_add(&copy, frame);
	return copy;
}

void backtrace_free(struct backtrace *backtrace)
{
	codec_free(&backtrace_codec, backtrace);
}

size_t backtrace_libc_depth(const struct backtrace *backtrace)
{
	size_t depth = 0;

	while (depth < backtrace->frames.count &&
	       module_is_libc(or_empty(backtrace->frames.items[depth].module)))
		depth++;
	return depth;
}

char *frame_text(const struct frame *frame)
{
	AUTO_FREE char *place =
		frame->file ? xformat("%s:%" PRIu64, path_last(frame->file), frame->line)
			    : xformat("%s+0x%" PRIx64, path_last(or_empty(frame->module)),
				      frame->offset);
	AUTO_FREE char *text =
		frame->function ? xformat("%s (%s)", frame->function, place) : xstrdup(place);

	return quote_string(text);
}

bool module_is_loader(const char *module)
{
	return after_prefix(path_last(module), "ld-linux") ||
	       after_prefix(path_last(module), "ld-2.");
}

bool module_is_libc(const char *module)
{
	const char *name = path_last(module);

	return after_prefix(name, "libc.so") || after_prefix(name, "libc-2.") ||
	       after_prefix(name, "libpthread") || after_prefix(name, "ld-musl") ||
	       module_is_loader(module);
}
