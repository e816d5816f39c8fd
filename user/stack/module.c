#include "stack/module.h"

#include "base/map.h"
#include "base/path.h"
#include "stack/debug_info.h"
#include "stack/go_origin.h"
#include "stack/rust_origin.h"

/* Each part is read when it is first needed. */
struct module {
	const char *root;
	char *path; /* with the root */
	struct elf_file *file;
	enum language language;
	struct go_table *go_table;
	struct go_build go_build;
	struct strings library_crates;
	struct debug_info *debug_info;
	struct map described[2]; /* backtraces by offset, without and with lines */
};

struct module *module_new(const char *root, const char *path)
{
	struct module *module = NEW(struct module);

	module->root = root;
	module->path = xformat("%s%s", root, path);
	return module;
}

static void free_backtrace(void *value)
{
	backtrace_free(value);
	free(value);
}

void module_free(struct module *module)
{
	for (size_t i = 0; i < COUNT_OF(module->described); i++)
		map_free(&module->described[i], free_backtrace);
	if (module->debug_info)
		debug_info_free(module->debug_info);
	strings_free(&module->library_crates);
	go_build_free(&module->go_build);
	go_table_free(module->go_table);
	elf_file_free_at(&module->file);
	free(module->path);
	free(module);
}

enum language module_language(struct module *module)
{
	if (module->file)
		return module->language;
	module->file = elf_file_open_without_symbols(module->path);
	module->go_table = go_table_open(module->file);
	if (module->go_table) {
		module->language = LANGUAGE_GO;
		module->go_build = go_build_read(module->file, module->go_table);
	} else if (rust_is_in(module->file)) {
		module->language = LANGUAGE_RUST;
		module->library_crates = rust_library_crates(module->file);
	}
	return module->language;
}

int module_go_frame_size(struct module *module, uint64_t offset)
{
	return module_language(module) == LANGUAGE_GO
		       ? go_table_frame_size(module->go_table, module->file->start + offset)
		       : -1;
}

static struct debug_info *debug_info_of(struct module *module)
{
	if (!module->debug_info)
		module->debug_info = debug_info_open(module->root, module->path);
	return module->debug_info;
}

/* As Go's own tracebacks do, it prints "Map[...]" for "Map[go.shape.int]". */
static char *without_type_arguments(const char *function)
{
	const char *open = strchr(function, '['), *close = strrchr(function, ']');

	return open && close > open ? xformat("%.*s[...%s", (int)(open - function), function, close)
				    : xstrdup(function);
}

static bool describe_go(struct module *module, uint64_t offset, struct backtrace *out)
{
	struct go_position positions[GO_MAX_INLINED];
	size_t count =
		go_table_positions(module->go_table, module->file->start + offset, positions);

	for (size_t i = 0; i < count; i++) {
		const struct go_position *at = &positions[i];
		AUTO_FREE char *name = without_type_arguments(at->function);
		bool has_line = at->line > 0 && *at->file != '<';
		/* The symbol of a function in assembly has a suffix. */
		const char *symbol = has_suffix(at->file, ".s")
					     ? debug_info_symbol(debug_info_of(module), offset)
					     : at->function;
		struct frame frame = {
			.function = name,
			.file = has_line ? at->file : NULL,
			.line = has_line ? at->line : 0,
			.language = LANGUAGE_GO,
			.origin = go_build_origin(&module->go_build, at->function, at->file),
			.symbol = symbol && strcmp(symbol, name) != 0 ? symbol : NULL,
		};

		backtrace_add(out, &frame);
	}
	return count;
}

/* Code from a system header is compiled into the program, but is not its author's. */
static enum code_origin origin_of_c_file(const char *file)
{
	AUTO_FREE char *path = *file == '/' ? path_join("/", file) : xstrdup("");

	if (strstr(path, "/include/c++/") || after_prefix(path, "/usr/lib/gcc/") ||
	    (after_prefix(path, "/usr/include/") && strstr(path, "/bits/")))
		return ORIGIN_RUNTIME;
	return after_prefix(path, "/usr/include/") || strstr(path, "/registry/src/")
		       ? ORIGIN_LIBRARY
		       : ORIGIN_OWN;
}

static enum code_origin origin_of(const struct module *module, const struct frame *frame)
{
	if (frame->language == LANGUAGE_RUST)
		return rust_origin_among(&module->library_crates, frame->function, frame->file);
	return origin_of_c_file(or_empty(frame->file));
}

const struct backtrace *module_describe(struct module *module, uint64_t offset, bool with_lines)
{
	struct backtrace *out = map_get(&module->described[with_lines], offset);

	if (out)
		return out;
	out = NEW(struct backtrace);
	map_put(&module->described[with_lines], offset, out);
	if (module_language(module) == LANGUAGE_GO && describe_go(module, offset, out))
		return out;
	debug_info_describe(debug_info_of(module), offset, with_lines, out);
	VEC_EACH(frame, &out->frames)
		frame->origin = origin_of(module, frame);
	return out;
}
