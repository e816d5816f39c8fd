#include "stack/debug_info.h"

#include "base/path.h"
#include "stack/demangle.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>

#define MAX_NESTING 256

struct debug_info {
	char *directories; /* of separate debug information */
	Dwfl_Callbacks callbacks;
	Dwfl *dwfl;
	Dwfl_Module *module; /* NULL if the file cannot be read */
	Dwarf_Addr start;
};

struct source_line {
	const char *file;
	int line;
};

/* The entries that contain an address, outermost first. */
struct scopes {
	VEC(Dwarf_Die) dies;
};

struct debug_info *debug_info_open(const char *root, const char *path)
{
	struct debug_info *info = NEW(struct debug_info);

	info->directories = xformat("%s/usr/lib/debug:/usr/lib/debug", root);
	/* By build id only: libdw's standard search also asks debuginfod servers. */
	info->callbacks = (Dwfl_Callbacks){ .find_debuginfo = dwfl_build_id_find_debuginfo,
					    .section_address = dwfl_offline_section_address,
					    .debuginfo_path = &info->directories };
	info->dwfl = xcheck(dwfl_begin(&info->callbacks));
	info->module = dwfl_report_elf(info->dwfl, path, path, -1, 0, false);
	dwfl_report_end(info->dwfl, NULL, NULL);
	dwfl_module_info(info->module, NULL, &info->start, NULL, NULL, NULL, NULL, NULL);
	return info;
}

void debug_info_free(struct debug_info *info)
{
	dwfl_end(info->dwfl);
	free(info->directories);
	free(info);
}

/* In a stripped file the nearest symbol is some other function's, so it must cover the address. */
const char *debug_info_symbol(struct debug_info *info, uint64_t offset)
{
	GElf_Off within = 0;
	GElf_Sym symbol;
	const char *name = info->module ? dwfl_module_addrinfo(info->module, info->start + offset,
							       &within, &symbol, NULL, NULL, NULL)
					: NULL;

	return name && within < symbol.st_size ? name : NULL;
}

/* Not dwfl_module_addrdie: that needs .debug_aranges, which clang and Go do not write. */
static Dwarf_Die *unit_at(const struct debug_info *info, Dwarf_Addr address, Dwarf_Addr *bias)
{
	for (Dwarf_Die *unit = NULL; (unit = dwfl_module_nextcu(info->module, unit, bias));)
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

static const char *attribute_text(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static bool is_rust(Dwarf_Die *unit)
{
	return unit && dwarf_srclang(unit) == DW_LANG_Rust;
}

static bool has_namespaces(Dwarf_Die *unit)
{
	int language = dwarf_srclang(unit);

	return language == DW_LANG_Rust || language == DW_LANG_C_plus_plus ||
	       language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}

static bool qualifies_names(Dwarf_Die *die)
{
	int tag = dwarf_tag(die);

	return tag == DW_TAG_namespace || tag == DW_TAG_class_type ||
	       tag == DW_TAG_structure_type || tag == DW_TAG_union_type ||
	       tag == DW_TAG_enumeration_type;
}

/* dwarf_getscopes does not look into namespaces, nor for a lambda in the function around it. */
static bool find_scopes(Dwarf_Die *parent, Dwarf_Addr pc, int nesting, struct scopes *out)
{
	Dwarf_Die die;

	if (nesting == MAX_NESTING || dwarf_child(parent, &die) != 0)
		return false;
	do {
		int tag = dwarf_tag(&die);
		bool is_code = tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block;

		if (dwarf_haspc(&die, pc) > 0) {
			*VEC_ADD(&out->dies) = die;
			find_scopes(&die, pc, nesting + 1, out);
			return true;
		}
		if (!out->dies.count && (is_code || qualifies_names(&die)) &&
		    find_scopes(&die, pc, nesting + 1, out))
			return true;
	} while (dwarf_siblingof(&die, &die) == 0);
	return false;
}

static void read_scopes(Dwarf_Die *unit, Dwarf_Addr pc, struct scopes *out)
{
	AUTO_FREE Dwarf_Die *innermost = NULL;
	AUTO_FREE Dwarf_Die *around = NULL;

	if (has_namespaces(unit)) {
		find_scopes(unit, pc, 0, out);
	} else if (dwarf_getscopes(unit, pc, &innermost) > 0) {
		for (int i = dwarf_getscopes_die(innermost, &around); i-- > 0;)
			*VEC_ADD(&out->dies) = around[i];
	}
}

/* For a function that has no symbol of its own, such as one in an unnamed namespace. */
static char *qualified_name(Dwarf_Die die, const char *name)
{
	static const unsigned links[] = { DW_AT_abstract_origin, DW_AT_abstract_origin,
					  DW_AT_specification };
	AUTO_FREE Dwarf_Die *around = NULL;
	struct text text = { 0 };
	Dwarf_Attribute link;

	for (size_t i = 0; i < COUNT_OF(links); i++)
		if (dwarf_attr(&die, links[i], &link))
			dwarf_formref_die(&link, &die);
	for (int i = dwarf_getscopes_die(&die, &around); i-- > 1;) {
		const char *part = dwarf_diename(&around[i]);

		if (dwarf_tag(&around[i]) == DW_TAG_namespace && !part)
			part = "(anonymous namespace)";
		if (qualifies_names(&around[i]) || dwarf_tag(&around[i]) == DW_TAG_subprogram)
			text_format(&text, "%s::", part ? part : "{unnamed type}");
	}
	text_add(&text, name);
	return text_take(&text);
}

static char *full_name(Dwarf_Die *unit, Dwarf_Die *scope)
{
	const char *symbol = attribute_text(scope, DW_AT_linkage_name);
	const char *name = dwarf_diename(scope);

	if (!name || !has_namespaces(unit))
		return copy_or_null(name);
	return symbol ? demangle(symbol) : qualified_name(*scope, name);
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

static void add_frame(struct backtrace *out, Dwarf_Die *unit, struct frame frame,
		      struct source_line source)
{
	const char *directory = is_rust(unit) ? attribute_text(unit, DW_AT_comp_dir) : NULL;
	AUTO_FREE char *file = NULL;

	/* Only the directory tells a crate's "src/lib.rs" from another's. */
	if (source.file && source.line > 0) {
		file = directory && *directory == '/' ? path_join(directory, source.file)
						      : xstrdup(source.file);
		frame.file = file;
		frame.line = source.line;
	}
	if (frame.function && (is_rust(unit) || (frame.symbol && symbol_is_rust(frame.symbol))))
		frame.language = LANGUAGE_RUST;
	if (frame.symbol && strcmp(frame.symbol, or_empty(frame.function)) == 0)
		frame.symbol = NULL;
	backtrace_add(out, &frame);
}

/* Adds the functions inlined at `pc`. Returns the line in the function that they all lie in. */
static struct source_line add_inlined(struct backtrace *out, Dwarf_Die *unit, Dwarf_Addr pc)
{
	Dwarf_Line *line = dwarf_getsrc_die(unit, pc);
	struct source_line source = { dwarf_linesrc(line, NULL, NULL), 0 };
	struct scopes scopes = { 0 };

	dwarf_lineno(line, &source.line);
	read_scopes(unit, pc, &scopes);
	for (size_t i = scopes.dies.count; i-- > 0;) {
		Dwarf_Die *scope = &scopes.dies.items[i];

		if (dwarf_tag(scope) != DW_TAG_inlined_subroutine)
			continue;
		AUTO_FREE char *name = full_name(unit, scope);

		add_frame(out, unit,
			  (struct frame){ .function = name, .symbol = dwarf_diename(scope) },
			  source);
		source = inlined_at(unit, scope);
	}
	VEC_FREE(&scopes.dies);
	return source;
}

void debug_info_describe(struct debug_info *info, uint64_t offset, bool with_lines,
			 struct backtrace *out)
{
	Dwarf_Addr address = info->start + offset, bias = 0;
	Dwarf_Die *unit = info->module && with_lines ? unit_at(info, address, &bias) : NULL;
	const char *versioned = debug_info_symbol(info, offset);
	/* A symbol may carry its version, as in read@@GLIBC_2.2.5. */
	AUTO_FREE char *symbol = versioned ? xstrndup(versioned, strcspn(versioned, "@")) : NULL;
	AUTO_FREE char *name = symbol ? demangle(symbol) : NULL;
	struct source_line source = { 0 };

	if (unit)
		source = add_inlined(out, unit, address - bias);
	add_frame(out, unit, (struct frame){ .function = name, .symbol = symbol }, source);
}
