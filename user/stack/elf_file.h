/* The code and the symbols of a program or a library, from its file. */
#pragma once

#include "base/vec.h"

struct elf_symbol {
	const char *name;
	uint64_t address, size;
};

struct elf_segment {
	const unsigned char *bytes;
	uint64_t address, size;
	bool is_code;
};

struct elf_section {
	const unsigned char *bytes;
	uint64_t address, size;
};

/* Addresses are those in the file, before any relocation. */
struct elf_file {
	struct Elf *elf;
	const unsigned char *bytes;
	size_t size;
	size_t word_size; /* 4 or 8; 0 if it is no ELF file, or cannot be read */
	uint64_t entry;
	VEC(struct elf_segment) segments; /* what is loaded from the file */
	uint64_t start, end;		  /* of all that is loaded */
	bool has_interpreter;
	VEC(struct elf_symbol) symbols; /* the functions and objects that it defines */
};

/* A file that cannot be read gives an empty one. `bytes` must outlast the result. */
struct elf_file *elf_file_open(const char *path);
struct elf_file *elf_file_open_without_symbols(const char *path);
struct elf_file *elf_file_of_bytes(const void *bytes, size_t size);
void elf_file_free(struct elf_file *file);
DEFINE_AUTO(struct elf_file *, elf_file_free)

/* These return NULL if the file has no such thing. */
const struct elf_symbol *elf_file_symbol(const struct elf_file *file, const char *name);
const unsigned char *elf_file_bytes(const struct elf_file *file, uint64_t address, size_t length);
bool elf_file_has_section(const struct elf_file *file, const char *name);
/* It is empty if the file has no such section. */
struct elf_section elf_file_section(const struct elf_file *file, const char *name);
