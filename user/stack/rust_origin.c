#include "stack/rust_origin.h"

#include "base/optional.h"

#include <sys/param.h>

#define REGISTRY "/registry/src/"
#define CHECKOUTS "/git/checkouts/"
#define MAX_PATH_READ 200

static const char *find_in(struct elf_section section, size_t from, const char *text)
{
	return memmem(section.bytes + from, section.size - from, text, strlen(text));
}

bool rust_is_in(const struct elf_file *file)
{
	if (find_in(elf_file_section(file, ".comment"), 0, "rustc version") ||
	    elf_file_has_section(file, ".rustc"))
		return true;
	/* Older compilers leave no comment. */
	return elf_file_has_section(file, ".gcc_except_table") &&
	       find_in(elf_file_section(file, ".strtab"), 0, "rust_begin_unwind");
}

/* Adds "serde_json" for "serde-json-1.0.1/src/de.rs". */
static void add_crate(struct strings *crates, char *directory)
{
	char *end = NULL;

	for (char *at = directory; *at && *at != '/' && *at != '.'; at++)
		if (*at == '-')
			*(end = at) = '_';
	if (!end)
		return;
	*end = '\0';
	if (strings_find(crates, directory) < 0)
		strings_add(crates, directory);
}

static void add_crates(struct strings *crates, struct elf_section data, const char *marker)
{
	for (const char *at = find_in(data, 0, marker); at;) {
		size_t from = at - (const char *)data.bytes + strlen(marker);
		AUTO_FREE char *path =
			xstrndup(at + strlen(marker), MIN(data.size - from, MAX_PATH_READ));
		char *slash = strchr(path, '/');

		/* A registry's name comes before its crates. */
		if (slash)
			add_crate(crates, strcmp(marker, REGISTRY) == 0 ? slash + 1 : path);
		at = find_in(data, from, marker);
	}
}

struct strings rust_library_crates(const struct elf_file *file)
{
	struct strings crates = { 0 };

	add_crates(&crates, elf_file_section(file, ".rodata"), REGISTRY);
	add_crates(&crates, elf_file_section(file, ".rodata"), CHECKOUTS);
	return crates;
}

static enum code_origin origin_of_file(const char *file)
{
	static const char *const standard[] = {
		"/rustc/",	 "/rust/deps/",	   "/usr/src/rustc-", "library/std/",
		"library/core/", "library/alloc/", "library/test/",
	};

	for (size_t i = 0; i < COUNT_OF(standard); i++)
		if (after_prefix(file, standard[i]))
			return ORIGIN_RUNTIME;
	if (strstr(file, "/lib/rustlib/src/"))
		return ORIGIN_RUNTIME;
	return strstr(file, REGISTRY) || strstr(file, CHECKOUTS) || strstr(file, "/vendor/") ||
			       after_prefix(file, "/usr/share/cargo/registry/")
		       ? ORIGIN_LIBRARY
		       : ORIGIN_OWN;
}

/* Of the path that a type or trait starts with; unknown for one such as `T` or `str`. */
static enum code_origin origin_of_path(const struct strings *library_crates, const char *path)
{
	static const char *const standard[] = { "std",	   "core",	   "alloc",
						"test",	   "panic_unwind", "panic_abort",
						"__rustc", "std_detect",   "compiler_builtins" };
	static const char *const prefixes[] = { "mut ", "const ", "dyn " };

	path += strspn(path, "<&*[(");
	for (size_t i = 0; i < COUNT_OF(prefixes); i++)
		if (after_prefix(path, prefixes[i]))
			path += strlen(prefixes[i]);
	AUTO_FREE char *crate = xstrndup(path, strcspn(path, ":<>[], "));

	if (path[strlen(crate)] != ':')
		return ORIGIN_UNKNOWN;
	for (size_t i = 0; i < COUNT_OF(standard); i++)
		if (strcmp(crate, standard[i]) == 0)
			return ORIGIN_RUNTIME;
	return strings_find(library_crates, crate) >= 0 ? ORIGIN_LIBRARY : ORIGIN_OWN;
}

/* What follows " as " in "<Type as Trait>::function"; or "". */
static const char *trait_of(const char *function)
{
	int depth = 0;

	for (const char *at = function; *at && (depth || at == function); at++) {
		depth += (*at == '<') - (*at == '>' && at > function && at[-1] != '-');
		if (depth == 1 && after_prefix(at, " as "))
			return at + strlen(" as ");
	}
	return "";
}

enum code_origin rust_origin_among(const struct strings *library_crates, const char *function,
				   const char *file)
{
	if (file && *file)
		return origin_of_file(file);
	enum code_origin type = origin_of_path(library_crates, function);
	enum code_origin trait = origin_of_path(library_crates, trait_of(function));

	/* An implementation lies with its type or its trait, whichever depends on the other. */
	if (type || trait)
		return type && trait ? MIN(type, trait) : MAX(type, trait);
	return *function == '<' || after_prefix(function, "rust_") ||
			       after_prefix(function, "__rust")
		       ? ORIGIN_RUNTIME
		       : ORIGIN_OWN;
}

enum code_origin rust_origin(const char *function, const char *file)
{
	return rust_origin_among(&(struct strings){ 0 }, or_empty(function), file);
}
