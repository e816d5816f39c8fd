#include "stack/symbols.h"

#include "base/hash.h"
#include "base/map.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>

struct module {
	Dwfl *dwfl;
	Dwfl_Module *handle; /* NULL if the file cannot be read */
	Dwarf_Addr start;
	struct map described; /* backtraces, by offset */
};

struct symbols {
	char *root;
	struct map modules;
};

struct source_line {
	const char *file;
	int line;
};

struct symbols *symbols_new(const char *root)
{
	struct symbols *symbols = NEW(struct symbols);

	symbols->root = xstrdup(root ? root : "");
	return symbols;
}

static void free_backtrace(void *value)
{
	backtrace_free(value);
	free(value);
}

static void free_module(void *value)
{
	struct module *module = value;

	map_free(&module->described, free_backtrace);
	dwfl_end(module->dwfl);
	free(module);
}

void symbols_free(struct symbols *symbols)
{
	map_free(&symbols->modules, free_module);
	free(symbols->root);
	free(symbols);
}

static struct module *open_module(struct symbols *symbols, const char *name)
{
	/* By build id only: libdw's standard search also asks debuginfod servers. */
	static const Dwfl_Callbacks callbacks = { .find_debuginfo = dwfl_build_id_find_debuginfo,
						  .section_address = dwfl_offline_section_address };
	uint64_t key = hash_string(HASH_START, name);
	struct module *module = map_get(&symbols->modules, key);

	if (module)
		return module;
	AUTO_FREE char *path = xformat("%s%s", symbols->root, name);

	module = NEW(struct module);
	module->dwfl = xcheck(dwfl_begin(&callbacks));
	module->handle = dwfl_report_elf(module->dwfl, name, path, -1, 0, false);
	dwfl_report_end(module->dwfl, NULL, NULL);
	dwfl_module_info(module->handle, NULL, &module->start, NULL, NULL, NULL, NULL, NULL);
	map_put(&symbols->modules, key, module);
	return module;
}

/* In a stripped file the nearest symbol is some other function's, so it must cover the address. */
static const char *symbol_at(const struct module *module, Dwarf_Addr address)
{
	GElf_Off offset = 0;
	GElf_Sym symbol;
	const char *name =
		dwfl_module_addrinfo(module->handle, address, &offset, &symbol, NULL, NULL, NULL);

	return name && offset < symbol.st_size ? name : NULL;
}

/* Not dwfl_module_addrdie: that needs .debug_aranges, which clang and Go do not write. */
static Dwarf_Die *unit_at(const struct module *module, Dwarf_Addr address, Dwarf_Addr *bias)
{
	for (Dwarf_Die *unit = NULL; (unit = dwfl_module_nextcu(module->handle, unit, bias));)
		if (dwarf_haspc(unit, address - *bias) > 0)
			return unit;
	return NULL;
}

static Dwarf_Word attribute_number(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number = 0;

	dwarf_formudata(dwarf_attr(die, name, &attribute), &number);
	return number;
}

static struct source_line inlined_at(Dwarf_Die *unit, Dwarf_Die *scope)
{
	Dwarf_Files *files = NULL;

	dwarf_getsrcfiles(unit, &files, NULL);
	return (struct source_line){
		dwarf_filesrc(files, attribute_number(scope, DW_AT_call_file), NULL, NULL),
		(int)attribute_number(scope, DW_AT_call_line),
	};
}

static void add_frame(struct backtrace *out, const struct frame *frame, const char *function,
		      struct source_line source)
{
	/* A symbol may carry its version, as in read@@GLIBC_2.2.5. */
	AUTO_FREE char *name = function ? xstrndup(function, strcspn(function, "@")) : NULL;
	bool has_line = source.file && source.line > 0;

	backtrace_add(out, &(struct frame){ frame->module, frame->offset, name,
					    has_line ? source.file : NULL,
					    has_line ? source.line : 0, .origin = frame->origin });
}

/* Adds the functions inlined at `pc`. Returns the line in the function that they all lie in. */
static struct source_line add_inlined(struct backtrace *out, const struct frame *frame,
				      Dwarf_Die *unit, Dwarf_Addr pc)
{
	Dwarf_Line *line = dwarf_getsrc_die(unit, pc);
	struct source_line source = { dwarf_linesrc(line, NULL, NULL), 0 };
	AUTO_FREE Dwarf_Die *innermost = NULL;
	AUTO_FREE Dwarf_Die *scopes = NULL;
	int count = dwarf_getscopes(unit, pc, &innermost) > 0
			    ? dwarf_getscopes_die(innermost, &scopes)
			    : 0;

	dwarf_lineno(line, &source.line);
	for (int i = 0; i < count; i++) {
		if (dwarf_tag(&scopes[i]) != DW_TAG_inlined_subroutine)
			continue;
		add_frame(out, frame, dwarf_diename(&scopes[i]), source);
		source = inlined_at(unit, &scopes[i]);
	}
	return source;
}

static struct backtrace *describe(const struct module *module, const struct frame *frame,
				  uint64_t offset)
{
	struct backtrace *out = NEW(struct backtrace);
	Dwarf_Addr address = module->start + offset, bias = 0;
	Dwarf_Die *unit = module->handle ? unit_at(module, address, &bias) : NULL;
	struct source_line source = { 0 };

	if (unit)
		source = add_inlined(out, frame, unit, address - bias);
	add_frame(out, frame, module->handle ? symbol_at(module, address) : NULL, source);
	return out;
}

struct backtrace symbolize_frames(struct symbols *symbols, const struct frame *frames, size_t depth)
{
	struct backtrace out = { 0 };

	for (size_t i = 0; i < depth; i++) {
		if (frames[i].language) {
			backtrace_add(&out, &frames[i]);
			continue;
		}
		struct module *module = open_module(symbols, frames[i].module);
		/* A caller's address follows its call, and may belong to the next line. */
		uint64_t offset = frames[i].offset - (i > 0);
		struct backtrace *described = map_get(&module->described, offset);

		if (!described) {
			described = describe(module, &frames[i], offset);
			map_put(&module->described, offset, described);
		}
		VEC_EACH(frame, &described->frames)
			backtrace_add(&out, frame);
	}
	return out;
}

void symbolize_backtrace(struct symbols *symbols, struct backtrace *backtrace)
{
	struct backtrace symbolized =
		symbolize_frames(symbols, backtrace->frames.items, backtrace->frames.count);

	backtrace_free(backtrace);
	*backtrace = symbolized;
}

enum language symbols_language(UNUSED struct symbols *symbols, UNUSED const char *module)
{
	return LANGUAGE_NATIVE;
}

void symbolize_origins(UNUSED struct symbols *symbols, UNUSED struct backtrace *backtrace,
		       UNUSED bool with_lines)
{
}
