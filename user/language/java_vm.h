/* What is known of one process's HotSpot VM. */
#pragma once

#include "base/map.h"
#include "language/java_layout.h"
#include "language/java_memory.h"

#define JAVA_WORD sizeof(uint64_t)
#define MAX_JAVA_CACHED 50000 /* entries of a cache */

/* How references and objects' headers are stored, which depends on the VM's options. */
struct java_heap_format {
	bool is_known, has_short_references, has_short_classes, has_compact_headers;
	bool has_stale_references; /* the collector lets them point to where an object was */
	uint64_t object_base, object_shift, class_base, class_shift;
};

struct java_vm {
	struct loaded_module libjvm;
	struct java_layout at;
	pid_t tid; /* the stopped thread, through which memory is read */
	struct java_heap_format heap;
	struct map threads;	  /* the address of each thread's JavaThread, by its id */
	struct map methods;	  /* struct java_method, by address */
	struct map places;	  /* struct java_place, by address */
	struct map field_offsets; /* by the class and the field's name */
	char *main_class, *main_source;
};

static inline uint64_t java_word(const struct java_vm *vm, uint64_t address)
{
	return java_peek(vm->tid, address, JAVA_WORD);
}

static inline uint64_t java_int(const struct java_vm *vm, uint64_t address)
{
	return java_peek(vm->tid, address, sizeof(uint32_t));
}
