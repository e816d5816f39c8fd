/* Whose code a Go function is. */
#pragma once

#include "model/stack.h"
#include "stack/go_table.h"

/* What a program records of its build. */
struct go_build {
	char *standard; /* the directory of the standard library; NULL if paths were trimmed */
	struct strings own_modules, other_modules;
};

struct go_build go_build_read(const struct elf_file *file, const struct go_table *table);
void go_build_free(struct go_build *build);

enum code_origin go_build_origin(const struct go_build *build, const char *function,
				 const char *file);
/* A guess from the text alone, as a panic prints it. Either may be NULL. */
enum code_origin go_origin(const char *function, const char *file);
