/* The names and lines of HotSpot's methods. */
#pragma once

#include "language/java_vm.h"

struct java_line {
	uint32_t index, line; /* the index is that of the line's first bytecode */
};

struct java_method {
	char *name; /* as in "com.acme.Store.save" */
	char *path; /* as in "com/acme/Store.java"; without a source file, the class file's */
	bool has_source, is_native;
	bool is_hidden;	  /* as lambda forms are from Java's own traces */
	bool is_archived; /* it lies in the archive of shared classes, and so is never freed */
	enum code_origin origin;
	uint64_t code, code_size; /* its bytecodes */
	VEC(struct java_line) lines;
	struct java_reads reads;
};

/* NULL if there is no method at the address. The result lasts until the next call. */
const struct java_method *java_method_at(struct java_vm *vm, uint64_t address);
/* The frame at a bytecode's index. It shares the method's strings. */
struct frame java_method_frame(const struct java_method *method, uint32_t index);
void java_methods_free(struct map *methods);
