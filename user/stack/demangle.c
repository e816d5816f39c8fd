#include "stack/demangle.h"

/* This header conflicts with base/memory.h, though both declare the same xstrdup. */
#define HAVE_DECL_BASENAME 1 /* or libiberty declares it again */
#include <libiberty/demangle.h>
#include <stdlib.h>
#include <string.h>

bool symbol_is_rust(const char *symbol)
{
	char *name = rust_demangle(symbol, DMGL_NO_OPTS);
	bool is_rust = name;

	free(name);
	return is_rust;
}

/* Turns "read::<&str>" into "read", as the older symbols have it. */
static void drop_type_arguments(char *name)
{
	for (char *start = name; (start = strstr(start, "::<"));) {
		char *end = start + strlen("::<");

		for (int depth = 1; *end && depth; end++)
			depth += (*end == '<') - (*end == '>' && end[-1] != '-');
		if (strncmp(start, "::<impl ", strlen("::<impl ")) == 0)
			start = end;
		else
			memmove(start, end, strlen(end) + 1);
	}
}

char *demangle(const char *symbol)
{
	/* Rust's older symbols are also valid in C++, where they would keep their hashes. */
	char *name = rust_demangle(symbol, DMGL_NO_OPTS);

	if (name)
		drop_type_arguments(name);
	else
		name = cplus_demangle_v3(symbol, DMGL_NO_OPTS);
	return name ? name : xstrdup(symbol);
}
