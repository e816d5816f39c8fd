/* Where a HotSpot VM keeps things, from the tables that libjvm exports for debuggers. */
#pragma once

#include "language/language.h"

/* A static field gives its address, another field its offset, and a type its size. */
struct java_layout {
	unsigned version;
	/* Static fields. */
	uint64_t interpreter, call_stub_return, code_heaps, thread_list, first_thread;
	uint64_t object_class, vm_symbols, mirror_class_offset, flags, flag_count;
	uint64_t object_base, object_shift, class_base, class_shift, archive_start, archive_end;
	/* Offsets. */
	uint64_t list_length, list_threads, array_length, array_items, flag_name, flag_address;
	uint64_t thread_next, thread_state, thread_anchor, thread_stack_base, thread_stack_size;
	uint64_t thread_virtual, anchor_sp, anchor_fp, anchor_pc, wrapper_anchor;
	uint64_t queue_start, queue_size, heap_memory, heap_map, heap_shift, space_low, space_high;
	uint64_t block_used, blob_name, blob_frame_size, blob_code, blob_data, blob_relocations;
	uint64_t code_method, code_id, code_deopt, code_deopt_handle, code_original_pc;
	uint64_t code_data, code_metadata, code_places, code_places_end, code_scopes;
	uint64_t method_body, method_access, method_flags;
	uint64_t body_pool, body_flags, body_words, body_code_size, body_name;
	uint64_t pool_class, pool_source, symbol_length, symbol_text;
	uint64_t class_name, class_source, class_loader_data, class_mirror, class_super, class_next;
	uint64_t class_pool, class_fields, class_object_size, loader_object, loader_classes;
	/* Sizes. */
	uint64_t body_size, pool_size, block_size, flag_size;
};

enum java_layout_state {
	JAVA_STARTING, /* the VM has run no Java code yet */
	JAVA_READABLE,
	JAVA_UNKNOWN, /* `version` is set if it is known */
};

/* `out` starts zeroed, and is passed again for as long as the VM is starting. */
enum java_layout_state java_layout_read(const struct loaded_module *libjvm, pid_t tid,
					struct java_layout *out);
/* A string constant of libjvm, at its address in the process; "" if there is none. */
const char *java_constant_string(const struct loaded_module *libjvm, uint64_t address);
