#include "stack/demangle.h"

/* This header conflicts with base/memory.h, though both declare the same xstrdup. */
#define HAVE_DECL_BASENAME 1 /* or libiberty declares it again */
#include <libiberty/demangle.h>
#include <stdlib.h>

bool symbol_is_rust(const char *symbol)
{
	char *name = rust_demangle(symbol, DMGL_NO_OPTS);
	bool is_rust = name;

	free(name);
	return is_rust;
}

char *demangle(const char *symbol)
{
	/* Rust's older symbols are also valid in C++, where they would keep their hashes. */
	char *name = rust_demangle(symbol, DMGL_NO_OPTS);

	if (!name)
		name = cplus_demangle_v3(symbol, DMGL_NO_OPTS);
	return name ? name : xstrdup(symbol);
}
