#include "stack/symbols.h"

#include "base/hash.h"
#include "base/map.h"
#include "stack/module.h"
#include "stack/origins.h"
#include "stack/packages.h"

#include <sys/param.h>

struct symbols {
	char *root;
	struct map modules;
	struct packages *packages;
};

struct symbols *symbols_new(const char *root)
{
	struct symbols *symbols = NEW(struct symbols);

	symbols->root = xstrdup(or_empty(root));
	symbols->packages = packages_new(symbols->root);
	return symbols;
}

static void free_module(void *module)
{
	module_free(module);
}

void symbols_free(struct symbols *symbols)
{
	map_free(&symbols->modules, free_module);
	packages_free(symbols->packages);
	free(symbols->root);
	free(symbols);
}

struct packages *symbols_packages(struct symbols *symbols)
{
	return symbols->packages;
}

static struct module *module_named(struct symbols *symbols, const char *name)
{
	uint64_t key = hash_string(HASH_START, name);

	if (!map_get(&symbols->modules, key))
		map_put(&symbols->modules, key, module_new(symbols->root, name));
	return map_get(&symbols->modules, key);
}

enum language symbols_language(struct symbols *symbols, const char *module)
{
	return module_language(module_named(symbols, module));
}

static const struct frame *last_frame(const struct backtrace *backtrace)
{
	return &backtrace->frames.items[backtrace->frames.count - 1];
}

int symbols_go_frame_size(struct symbols *symbols, const struct frame *frame)
{
	return module_go_frame_size(module_named(symbols, frame->module), frame->offset);
}

const struct frame *symbols_caller(struct symbols *symbols, const struct frame *caller)
{
	struct module *module = module_named(symbols, caller->module);

	return last_frame(module_describe(module, caller->offset - 1, false));
}

static bool is_named(const struct frame *frame, const char *function)
{
	return strcmp(or_empty(frame->function), function) == 0;
}

/* A caller's address follows its call, and may belong to the next line. */
static uint64_t offset_of_call(const struct frame *frame, const struct backtrace *callees)
{
	/* Go's signal handler makes it look as if the interrupted code had called these. */
	bool is_exact = !callees->frames.count ||
			is_named(last_frame(callees), "runtime.sigpanic") ||
			is_named(last_frame(callees), "runtime.asyncPreempt");

	return frame->offset - !is_exact;
}

/* No frame is more the user's than `least`. */
static void add_described(struct backtrace *out, const struct frame *physical,
			  const struct backtrace *described, enum code_origin least)
{
	VEC_EACH(function, &described->frames) {
		struct frame frame = *function;

		frame.module = physical->module;
		frame.offset = physical->offset;
		frame.run_as = physical->run_as;
		frame.debug_package = frame.function ? NULL : physical->debug_package;
		frame.origin = MAX(frame.origin, least);
		backtrace_add(out, &frame);
	}
}

static enum code_origin origin_of_raw(const struct frame *frame)
{
	return frame->origin ? frame->origin : module_origin(frame->module);
}

void symbolize_origins(struct symbols *symbols, struct backtrace *backtrace, bool with_lines)
{
	AUTO(backtrace_free) struct backtrace raw = *backtrace;

	*backtrace = (struct backtrace){ 0 };
	VEC_EACH(frame, &raw.frames) {
		if (frame->language || module_is_libc(frame->module) ||
		    !symbols_language(symbols, frame->module)) {
			backtrace_add(backtrace, frame);
			continue;
		}
		add_described(backtrace, frame,
			      module_describe(module_named(symbols, frame->module),
					      offset_of_call(frame, backtrace), with_lines),
			      origin_of_raw(frame));
	}
	origins_settle(backtrace);
}

static bool is_same_call(const struct frame *a, const struct frame *b)
{
	return a->offset == b->offset && strcmp(a->module, b->module) == 0;
}

/* Whether the frame, or one that is inlined at the same place, has its line. */
static bool has_lines(const struct frame *frames, size_t i, size_t depth)
{
	size_t first = i;

	while (first && is_same_call(&frames[first - 1], &frames[i]))
		first--;
	for (size_t j = first; j < depth && is_same_call(&frames[j], &frames[i]); j++)
		if (frames[j].file)
			return true;
	return false;
}

/* For a frame that was named during a run. Its file may be gone by now, or be another. */
static void add_with_lines(struct module *module, const struct frame *frame, struct backtrace *out)
{
	uint64_t offset = offset_of_call(frame, out);
	const struct frame *named = last_frame(module_describe(module, offset, false));

	if (!is_named(named, frame->function) ||
	    strcmp(or_empty(named->symbol), or_empty(frame->symbol)) != 0) {
		backtrace_add(out, frame);
		return;
	}
	add_described(out, frame, module_describe(module, offset, true),
		      frame->origin > named->origin ? frame->origin : module_origin(frame->module));
}

static void add_raw(struct symbols *symbols, struct frame frame, struct backtrace *out)
{
	const struct backtrace *described = module_describe(module_named(symbols, frame.module),
							    offset_of_call(&frame, out), true);
	AUTO_FREE char *debug_package =
		last_frame(described)->function
			? NULL
			: packages_debug_name(symbols->packages, frame.module);

	frame.debug_package = debug_package;
	add_described(out, &frame, described, origin_of_raw(&frame));
}

struct backtrace symbolize_frames(struct symbols *symbols, const struct frame *frames, size_t depth)
{
	struct backtrace out = { 0 };

	for (size_t i = 0; i < depth; i++) {
		const struct frame *frame = &frames[i];

		if (frame_is_interpreted(frame) || frame->language == LANGUAGE_GO ||
		    has_lines(frames, i, depth))
			backtrace_add(&out, frame);
		else if (frame->function)
			add_with_lines(module_named(symbols, frame->module), frame, &out);
		else
			add_raw(symbols, *frame, &out);
	}
	origins_settle(&out);
	return out;
}

void symbolize_backtrace(struct symbols *symbols, struct backtrace *backtrace)
{
	struct backtrace symbolized =
		symbolize_frames(symbols, backtrace->frames.items, backtrace->frames.count);

	backtrace_free(backtrace);
	*backtrace = symbolized;
}
