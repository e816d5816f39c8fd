/* The source names of Rust's and C++'s symbols. */
#pragma once

#include <stdbool.h>

bool symbol_is_rust(const char *symbol);
/* Without hashes, parameters and Rust's type arguments. A symbol that is not mangled is copied. */
char *demangle(const char *symbol);
