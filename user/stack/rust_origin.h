/* Whose code a Rust function is. */
#pragma once

#include "model/stack.h"
#include "stack/elf_file.h"

/* Whether the file has Rust code. It is quick for a C program. */
bool rust_is_in(const struct elf_file *file);
/* The downloaded crates whose paths the file holds for its panic messages. */
struct strings rust_library_crates(const struct elf_file *file);

/* `function` is demangled. It counts only if `file` is NULL. */
enum code_origin rust_origin_among(const struct strings *library_crates, const char *function,
				   const char *file);
/* A guess from the text alone, as a panic prints it. Either may be NULL. */
enum code_origin rust_origin(const char *function, const char *file);
