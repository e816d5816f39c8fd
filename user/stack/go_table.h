/* The table of functions and lines that the Go linker puts into every program, stripped or not. */
#pragma once

#include "stack/elf_file.h"

#define GO_MAX_INLINED 64

struct go_table;

/* The strings lie in the file. */
struct go_position {
	const char *function, *file;
	int line;
};

/* NULL unless the file has a table of Go 1.18 or later in a known form. It must outlast the table.
 */
struct go_table *go_table_open(const struct elf_file *file);
void go_table_free(struct go_table *table);

/* The functions at an address in the file, the inlined ones first. Returns how many; 0 for C code.
 */
size_t go_table_positions(const struct go_table *table, uint64_t address,
			  struct go_position out[GO_MAX_INLINED]);
/* How far the function at the address has lowered the stack pointer; -1 if that is not known. */
int go_table_frame_size(const struct go_table *table, uint64_t address);
/* The source file of the function with that name; or NULL. */
const char *go_table_file_of(const struct go_table *table, const char *name);
