#include "model/backtrace.h"

#include "base/path.h"
#include "base/quote.h"

#include <inttypes.h>

static const char *const language_names[] = {
	[LANGUAGE_NATIVE] = "native", [LANGUAGE_GO] = "go",
	[LANGUAGE_RUST] = "rust",     [LANGUAGE_PYTHON] = "python",
	[LANGUAGE_JAVA] = "java",     [LANGUAGE_JAVASCRIPT] = "javascript",
	[LANGUAGE_SHELL] = "shell",
};
const struct codec language_codec = ENUM_CODEC(language_names);

static const char *const origin_names[] = {
	[ORIGIN_UNKNOWN] = "unknown",
	[ORIGIN_OWN] = "own",
	[ORIGIN_LIBRARY] = "library",
	[ORIGIN_RUNTIME] = "runtime",
};
const struct codec code_origin_codec = ENUM_CODEC(origin_names);

static const struct codec_field frame_fields[] = {
	ALWAYS(struct frame, module, "module"),
	ALWAYS(struct frame, offset, "offset"),
	OPTIONAL(struct frame, function, "function"),
	OPTIONAL(struct frame, file, "file"),
	OPTIONAL(struct frame, line, "line"),
	OPTIONAL(struct frame, symbol, "symbol"),
	OPTIONAL(struct frame, debug_package, "debug_package"),
	OPTIONAL(struct frame, run_as, "run_as"),
	OPTIONAL_AS(struct frame, language, "language", &language_codec),
	OPTIONAL_AS(struct frame, origin, "origin", &code_origin_codec),
	{ 0 },
};
static const struct codec members_codec = STRUCT_CODEC(struct frame, frame_fields);

static struct json_object *encode_frame(const void *frame)
{
	return codec_encode(&members_codec, frame);
}

/* The frames of older campaigns have no origin. */
static void decode_frame(struct json_object *json, void *value)
{
	struct frame *frame = value;

	codec_decode(&members_codec, json, frame);
	if (!frame->origin)
		frame->origin = after_prefix(or_empty(frame->file), "/usr/include/")
					? ORIGIN_LIBRARY
					: module_origin(or_empty(frame->module));
}

static void release_frame(void *frame)
{
	codec_free(&members_codec, frame);
}

static const struct codec frame_codec = { CODEC_CUSTOM, sizeof(struct frame),
					  .encode = encode_frame, .decode = decode_frame,
					  .release = release_frame };
const struct codec backtrace_codec = LIST_CODEC(&frame_codec);

void backtrace_add(struct backtrace *backtrace, const struct frame *frame)
{
	*VEC_ADD(&backtrace->frames) = (struct frame){
		.module = xstrdup(or_empty(frame->module)),
		.offset = frame->offset,
		.function = copy_or_null(frame->function),
		.file = copy_or_null(frame->file),
		.line = frame->line,
		.language = frame->language,
		.origin = frame->origin ? frame->origin : module_origin(or_empty(frame->module)),
		.symbol = copy_or_null(frame->symbol),
		.debug_package = copy_or_null(frame->debug_package),
		.run_as = copy_or_null(frame->run_as),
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

const struct frame *backtrace_nearest(const struct backtrace *backtrace, enum code_origin origin)
{
	VEC_EACH(frame, &backtrace->frames)
		if (frame->origin == origin)
			return frame;
	return NULL;
}

const char *frame_module_name(const struct frame *frame)
{
	return path_last(frame->run_as ? frame->run_as : or_empty(frame->module));
}

/* Every Python package has a file of this name, so it goes with its directory. */
static const char *short_name(const char *file)
{
	const char *name = path_last(file);

	if (name == file || strcmp(name, "__init__.py") != 0)
		return name;
	for (name--; name > file && name[-1] != '/';)
		name--;
	return name;
}

char *frame_text(const struct frame *frame)
{
	AUTO_FREE char *place =
		frame->file && !frame->line ? xstrdup(short_name(frame->file))
		: frame->file ? xformat("%s:%" PRIu64, short_name(frame->file), frame->line)
			      : xformat("%s+0x%" PRIx64, frame_module_name(frame), frame->offset);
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

enum code_origin module_origin(const char *module)
{
	const char *name = path_last(module);
	bool is_shared =
		has_suffix(name, ".so") || strstr(name, ".so.") || has_suffix(name, ".node");

	if (module_is_libc(module) || *name == '[' || after_prefix(name, "libstdc++.so") ||
	    after_prefix(name, "libc++") || after_prefix(name, "libgcc_s.so"))
		return ORIGIN_RUNTIME;
	if (!is_shared)
		return ORIGIN_OWN;
	return after_prefix(module, "/usr/") || after_prefix(module, "/lib") ||
			       strstr(module, "-packages/") || strstr(module, "/node_modules/")
		       ? ORIGIN_LIBRARY
		       : ORIGIN_OWN;
}

size_t function_name_length(const char *function)
{
	static const char *const clones[] = { ".isra",	   ".constprop", ".part",
					      ".lto_priv", ".cold",	 ".llvm." };
	size_t length = strlen(function);

	for (size_t i = 0; i < COUNT_OF(clones); i++) {
		const char *suffix = memmem(function, length, clones[i], strlen(clones[i]));

		if (suffix)
			length = suffix - function;
	}
	return length;
}
