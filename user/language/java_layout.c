#include "language/java_layout.h"

#include "base/hash.h"
#include "base/map.h"
#include "language/java_memory.h"

#include <elf.h>

#define MAX_TABLE_SIZE (256 << 10)
#define MAX_CONSTANT_STRING 256
#define AT(member) offsetof(struct java_layout, member)

/* The tables do not say how frames and streams are encoded, so each version needs a test. */
static const unsigned versions[] = { 11, 17, 21, 22, 23, 24, 25 };

static const struct entry {
	size_t member;
	const char *name;
	unsigned first, last; /* the versions that have it */
} entries[] = {
	{ AT(interpreter), "AbstractInterpreter::_code", 11, 25 },
	{ AT(call_stub_return), "StubRoutines::_call_stub_return_address", 11, 25 },
	{ AT(code_heaps), "CodeCache::_heaps", 11, 25 },
	{ AT(thread_list), "ThreadsSMRSupport::_java_thread_list", 17, 25 },
	{ AT(first_thread), "Threads::_thread_list", 11, 11 },
	{ AT(object_class),
	  "SystemDictionary::_well_known_klasses[SystemDictionary::Object_klass_knum]", 11, 11 },
	{ AT(object_class), "vmClasses::_klasses[static_cast<int>(vmClassID::Object_klass_knum)]",
	  17, 25 },
	{ AT(vm_symbols), "Symbol::_vm_symbols[0]", 17, 25 },
	{ AT(vm_symbols), "vmSymbols::_symbols[0]", 11, 11 },
	{ AT(mirror_class_offset), "java_lang_Class::_klass_offset", 11, 25 },
	{ AT(archive_start), "MetaspaceObj::_shared_metaspace_base", 17, 25 },
	{ AT(archive_end), "MetaspaceObj::_shared_metaspace_top", 17, 25 },
	{ AT(flags), "JVMFlag::flags", 11, 25 },
	{ AT(flag_count), "JVMFlag::numFlags", 11, 25 },
	{ AT(flag_name), "JVMFlag::_name", 11, 25 },
	{ AT(flag_address), "JVMFlag::_addr", 11, 25 },
	{ AT(flag_size), "JVMFlag", 11, 25 },
	{ AT(object_base), "Universe::_narrow_oop._base", 11, 11 },
	{ AT(object_shift), "Universe::_narrow_oop._shift", 11, 11 },
	{ AT(class_base), "Universe::_narrow_klass._base", 11, 11 },
	{ AT(class_shift), "Universe::_narrow_klass._shift", 11, 11 },
	{ AT(object_base), "CompressedOops::_narrow_oop._base", 17, 23 },
	{ AT(object_shift), "CompressedOops::_narrow_oop._shift", 17, 23 },
	{ AT(class_base), "CompressedKlassPointers::_narrow_klass._base", 17, 21 },
	{ AT(class_shift), "CompressedKlassPointers::_narrow_klass._shift", 17, 21 },
	{ AT(object_base), "CompressedOops::_base", 24, 25 },
	{ AT(object_shift), "CompressedOops::_shift", 24, 25 },
	{ AT(class_base), "CompressedKlassPointers::_base", 22, 25 },
	{ AT(class_shift), "CompressedKlassPointers::_shift", 22, 25 },
	{ AT(list_length), "ThreadsList::_length", 17, 25 },
	{ AT(list_threads), "ThreadsList::_threads", 17, 25 },
	{ AT(array_length), "GenericGrowableArray::_len", 11, 11 },
	{ AT(array_length), "GrowableArrayBase::_len", 17, 25 },
	{ AT(array_items), "GrowableArray<int>::_data", 11, 25 },
	{ AT(thread_next), "JavaThread::_next", 11, 11 },
	{ AT(thread_state), "JavaThread::_thread_state", 11, 25 },
	{ AT(thread_anchor), "JavaThread::_anchor", 11, 25 },
	{ AT(thread_stack_base), "JavaThread::_stack_base", 11, 25 },
	{ AT(thread_stack_size), "JavaThread::_stack_size", 11, 25 },
	{ AT(thread_virtual), "JavaThread::_vthread", 21, 25 },
	{ AT(anchor_sp), "JavaFrameAnchor::_last_Java_sp", 11, 25 },
	{ AT(anchor_fp), "JavaFrameAnchor::_last_Java_fp", 11, 25 },
	{ AT(anchor_pc), "JavaFrameAnchor::_last_Java_pc", 11, 25 },
	{ AT(wrapper_anchor), "JavaCallWrapper::_anchor", 11, 25 },
	{ AT(queue_start), "StubQueue::_stub_buffer", 11, 25 },
	{ AT(queue_size), "StubQueue::_buffer_limit", 11, 25 },
	{ AT(heap_memory), "CodeHeap::_memory", 11, 25 },
	{ AT(heap_map), "CodeHeap::_segmap", 11, 25 },
	{ AT(heap_shift), "CodeHeap::_log2_segment_size", 11, 25 },
	{ AT(space_low), "VirtualSpace::_low", 11, 25 },
	{ AT(space_high), "VirtualSpace::_high", 11, 25 },
	{ AT(block_used), "HeapBlock::Header::_used", 11, 25 },
	{ AT(block_size), "HeapBlock", 11, 25 },
	{ AT(blob_name), "CodeBlob::_name", 11, 25 },
	{ AT(blob_frame_size), "CodeBlob::_frame_size", 11, 25 },
	{ AT(blob_code), "CodeBlob::_code_begin", 11, 22 },
	{ AT(blob_code), "CodeBlob::_code_offset", 23, 25 },
	{ AT(blob_data), "CodeBlob::_data_offset", 23, 24 },
	{ AT(blob_data), "CodeBlob::_mutable_data", 25, 25 },
	{ AT(blob_relocations), "CodeBlob::_relocation_size", 25, 25 },
	{ AT(code_id), "nmethod::_compile_id", 11, 25 },
	{ AT(code_original_pc), "nmethod::_orig_pc_offset", 11, 25 },
	{ AT(code_places), "nmethod::_scopes_pcs_offset", 11, 25 },
	{ AT(code_method), "CompiledMethod::_method", 11, 22 },
	{ AT(code_deopt), "CompiledMethod::_deopt_handler_begin", 11, 22 },
	{ AT(code_deopt_handle), "CompiledMethod::_deopt_mh_handler_begin", 11, 22 },
	{ AT(code_scopes), "CompiledMethod::_scopes_data_begin", 11, 22 },
	{ AT(code_places_end), "nmethod::_dependencies_offset", 11, 22 },
	{ AT(code_metadata), "nmethod::_metadata_offset", 11, 24 },
	{ AT(code_method), "nmethod::_method", 23, 25 },
	{ AT(code_deopt), "nmethod::_deopt_handler_offset", 23, 25 },
	{ AT(code_deopt_handle), "nmethod::_deopt_mh_handler_offset", 23, 25 },
	{ AT(code_scopes), "nmethod::_scopes_data_offset", 23, 25 },
	{ AT(code_data), "nmethod::_immutable_data", 23, 25 },
	{ AT(method_body), "Method::_constMethod", 11, 25 },
	{ AT(method_access), "Method::_access_flags", 11, 25 },
	{ AT(method_flags), "Method::_flags", 11, 17 },
	{ AT(body_flags), "ConstMethod::_flags", 11, 17 },
	{ AT(body_flags), "ConstMethod::_flags._flags", 21, 25 },
	{ AT(body_pool), "ConstMethod::_constants", 11, 25 },
	{ AT(body_words), "ConstMethod::_constMethod_size", 11, 25 },
	{ AT(body_code_size), "ConstMethod::_code_size", 11, 25 },
	{ AT(body_name), "ConstMethod::_name_index", 11, 25 },
	{ AT(body_size), "ConstMethod", 11, 25 },
	{ AT(pool_class), "ConstantPool::_pool_holder", 11, 25 },
	{ AT(pool_source), "ConstantPool::_source_file_name_index", 17, 25 },
	{ AT(pool_size), "ConstantPool", 11, 25 },
	{ AT(symbol_length), "Symbol::_length", 11, 25 },
	{ AT(symbol_text), "Symbol::_body", 11, 25 },
	{ AT(class_name), "Klass::_name", 11, 25 },
	{ AT(class_loader_data), "Klass::_class_loader_data", 11, 25 },
	{ AT(class_mirror), "Klass::_java_mirror", 11, 25 },
	{ AT(class_super), "Klass::_super", 11, 25 },
	{ AT(class_next), "Klass::_next_link", 11, 25 },
	{ AT(class_object_size), "Klass::_layout_helper", 11, 25 },
	{ AT(class_source), "InstanceKlass::_source_file_name_index", 11, 11 },
	{ AT(class_pool), "InstanceKlass::_constants", 11, 25 },
	{ AT(class_fields), "InstanceKlass::_fields", 11, 17 },
	{ AT(class_fields), "InstanceKlass::_fieldinfo_stream", 21, 25 },
	{ AT(loader_object), "ClassLoaderData::_class_loader", 11, 25 },
	{ AT(loader_classes), "ClassLoaderData::_klasses", 11, 25 },
};

/* A copy of the tables. */
struct tables {
	const struct loaded_module *libjvm;
	pid_t tid;
	unsigned char *fields, *types;
	struct map values; /* by the hashes of their names; they point into the copies */
};

static void tables_free(struct tables *tables)
{
	free(tables->fields);
	free(tables->types);
	map_free(&tables->values, NULL);
}

const char *java_constant_string(const struct loaded_module *libjvm, uint64_t address)
{
	const unsigned char *text =
		elf_file_bytes(libjvm->file, address - libjvm->bias, MAX_CONSTANT_STRING);

	return text && memchr(text, '\0', MAX_CONSTANT_STRING) ? (const char *)text : "";
}

static uint64_t exported(const struct tables *tables, const char *name)
{
	return java_peek(tables->tid, module_symbol(tables->libjvm, name), sizeof(uint64_t));
}

/* The offset of a word in a row of a table, kept inside the row. */
static uint64_t column(const struct tables *tables, const char *name, uint64_t stride)
{
	uint64_t offset = exported(tables, name);

	return offset < stride && stride - offset >= sizeof(uint64_t) ? offset : 0;
}

/* Returns how many rows it has room for. */
static size_t copy_table(const struct tables *tables, const char *name, uint64_t stride,
			 unsigned char **copy)
{
	*copy = xcalloc(MAX_TABLE_SIZE, 1);
	if (stride < sizeof(uint64_t))
		return 0;
	return memory_read(tables->tid, exported(tables, name), *copy, MAX_TABLE_SIZE) / stride;
}

static const char *string_in(const struct tables *tables, const unsigned char *cell)
{
	return java_constant_string(tables->libjvm, java_number(cell, sizeof(uint64_t)));
}

static uint64_t hash_more(uint64_t hash, const char *text)
{
	return hash_bytes(hash, text, strlen(text));
}

static void read_fields(struct tables *tables)
{
	uint64_t stride = exported(tables, "gHotSpotVMStructEntryArrayStride");
	uint64_t type = column(tables, "gHotSpotVMStructEntryTypeNameOffset", stride);
	uint64_t field = column(tables, "gHotSpotVMStructEntryFieldNameOffset", stride);
	uint64_t is_static = column(tables, "gHotSpotVMStructEntryIsStaticOffset", stride);
	uint64_t offset = column(tables, "gHotSpotVMStructEntryOffsetOffset", stride);
	uint64_t address = column(tables, "gHotSpotVMStructEntryAddressOffset", stride);
	size_t count = copy_table(tables, "gHotSpotVMStructs", stride, &tables->fields);

	for (unsigned char *row = tables->fields; count-- && *string_in(tables, row + type);
	     row += stride) {
		uint64_t key =
			hash_more(hash_more(HASH_START, string_in(tables, row + type)), "::");

		map_put(&tables->values, hash_more(key, string_in(tables, row + field)),
			row + (row[is_static] ? address : offset));
	}
}

static void read_types(struct tables *tables)
{
	uint64_t stride = exported(tables, "gHotSpotVMTypeEntryArrayStride");
	uint64_t type = column(tables, "gHotSpotVMTypeEntryTypeNameOffset", stride);
	uint64_t size = column(tables, "gHotSpotVMTypeEntrySizeOffset", stride);
	size_t count = copy_table(tables, "gHotSpotVMTypes", stride, &tables->types);

	for (unsigned char *row = tables->types; count-- && *string_in(tables, row + type);
	     row += stride)
		map_put(&tables->values, hash_more(HASH_START, string_in(tables, row + type)),
			row + size);
}

static bool look_up(const struct tables *tables, const char *name, void *value)
{
	const void *found = map_get(&tables->values, hash_more(HASH_START, name));

	if (found)
		memcpy(value, found, sizeof(uint64_t));
	return found;
}

static unsigned read_version(const struct tables *tables)
{
	uint64_t release = 0, heap = 0;

	look_up(tables, "Abstract_VM_Version::_s_vm_release", &release);

	unsigned number =
		strtoul(java_constant_string(tables->libjvm,
					     java_peek(tables->tid, release, sizeof(uint64_t))),
			NULL, 10);

	/* Before the code cache was split, HotSpot had numbers of its own: 25 for Java 8. */
	if (look_up(tables, "CodeCache::_heap", &heap))
		return number == 25 ? 8 : 0;
	return number;
}

static bool fill(const struct tables *tables, struct java_layout *out)
{
	bool is_known = false;

	for (size_t i = 0; i < COUNT_OF(versions); i++)
		is_known |= versions[i] == out->version;
	for (const struct entry *entry = entries; entry < entries + COUNT_OF(entries); entry++)
		if (entry->first <= out->version && out->version <= entry->last)
			is_known &= look_up(tables, entry->name, (char *)out + entry->member);
	/* A VM that generates no code has no call stub. */
	return is_known && java_peek(tables->tid, out->call_stub_return, sizeof(uint64_t)) &&
	       ((const Elf64_Ehdr *)tables->libjvm->file->bytes)->e_machine == EM_X86_64;
}

enum java_layout_state java_layout_read(const struct loaded_module *libjvm, pid_t tid,
					struct java_layout *out)
{
	AUTO(tables_free) struct tables tables = { libjvm, .tid = tid };

	if (out->interpreter && !java_peek(tid, out->interpreter, sizeof(uint64_t)))
		return JAVA_STARTING;
	if (!module_symbol(libjvm, "gHotSpotVMStructs"))
		return JAVA_UNKNOWN;
	/* The tables are empty, or lack their addresses, until libjvm's constructors have run. */
	read_fields(&tables);
	if (!tables.values.count)
		return JAVA_STARTING;
	if (look_up(&tables, "AbstractInterpreter::_code", &out->interpreter) &&
	    !java_peek(tid, out->interpreter, sizeof(uint64_t)))
		return JAVA_STARTING;
	read_types(&tables);
	out->version = read_version(&tables);
	return fill(&tables, out) ? JAVA_READABLE : JAVA_UNKNOWN;
}
