/* Reads bash's call stack from the arrays that it keeps for `caller`. */
#pragma once

#include "language/language.h"

/* The addresses of its variables, which it exports for loadable builtins. */
struct bash {
	uint64_t globals, line, executing;
	size_t word_size;
};

/* Returns false unless the module is bash. */
bool bash_open(const struct loaded_module *module, struct bash *out);
/* The files are named as the script names them. Returns false if bash's tables are unknown. */
bool bash_read(const struct bash *bash, pid_t tid, struct backtrace *out);
