/* What a module's symbol table and DWARF say of an address. */
#pragma once

#include "model/backtrace.h"

struct debug_info;

/*
 * A file that cannot be read gives one that knows nothing. `path` is the whole path.
 * Separate debug information is looked for under `root`, which may be "", and then on this machine.
 */
struct debug_info *debug_info_open(const char *root, const char *path);
void debug_info_free(struct debug_info *info);

/* Offsets are from the module's start. NULL if no symbol covers it. This reads no DWARF. */
const char *debug_info_symbol(struct debug_info *info, uint64_t offset);
/*
 * Adds a frame for each function that is inlined there, and one for the function that they lie in.
 * They have only their names, lines and languages.
 */
void debug_info_describe(struct debug_info *info, uint64_t offset, bool with_lines,
			 struct backtrace *out);
