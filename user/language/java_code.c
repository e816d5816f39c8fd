#include "language/java_code.h"

#define MAX_HEAPS 8
#define MAX_HOPS 4096
#define MAX_INLINED 256
#define FREE_SEGMENT 0xff
#define MAX_SCOPE_SIZE 16 /* of the part that is read: three numbers */

/* HotSpot's PcDesc. A method's are in the order of their offsets. */
struct description {
	int32_t pc_offset, scope, objects, flags;
};

/* The addresses of a compiled method's parts. */
struct parts {
	uint64_t code, deopt, deopt_handle, descriptions, descriptions_end, scopes, methods;
};

static void free_place(void *value)
{
	struct java_place *place = value;

	if (!place)
		return;
	VEC_FREE(&place->scopes);
	java_reads_free(&place->reads);
	free(place);
}

void java_places_free(struct map *places)
{
	map_free(places, free_place);
}

/* A heap's map has a byte for each segment, which says how far to go back towards its block. */
static uint64_t block_in_heap(const struct java_vm *vm, uint64_t heap, uint64_t pc)
{
	const struct java_layout *at = &vm->at;
	uint64_t low = java_word(vm, heap + at->heap_memory + at->space_low);

	if (pc < low || pc >= java_word(vm, heap + at->heap_memory + at->space_high))
		return 0;
	uint64_t map = java_word(vm, heap + at->heap_map + at->space_low);
	uint64_t shift = java_int(vm, heap + at->heap_shift) % 64, segment = (pc - low) >> shift;

	for (size_t i = 0; i < MAX_HOPS; i++) {
		uint64_t back = java_peek(vm->tid, map + segment, 1);

		if (back == FREE_SEGMENT || back > segment)
			return 0;
		if (!back)
			return low + (segment << shift);
		segment -= back;
	}
	return 0;
}

static uint64_t find_block(const struct java_vm *vm, uint64_t pc)
{
	uint64_t list = java_word(vm, vm->at.code_heaps), block = 0;
	uint64_t count = java_int(vm, list + vm->at.array_length);
	uint64_t heaps = java_word(vm, list + vm->at.array_items);

	for (size_t i = 0; !block && i < count && i < MAX_HEAPS; i++)
		block = block_in_heap(vm, java_word(vm, heaps + i * JAVA_WORD), pc);
	return block;
}

static struct parts parts_of(const struct java_vm *vm, uint64_t blob)
{
	const struct java_layout *at = &vm->at;

	if (!at->code_data)
		return (struct parts){
			.code = java_word(vm, blob + at->blob_code),
			.deopt = java_word(vm, blob + at->code_deopt),
			.deopt_handle = java_word(vm, blob + at->code_deopt_handle),
			.descriptions = blob + java_int(vm, blob + at->code_places),
			.descriptions_end = blob + java_int(vm, blob + at->code_places_end),
			.scopes = java_word(vm, blob + at->code_scopes),
			.methods = blob + java_int(vm, blob + at->code_metadata),
		};
	uint64_t data = java_word(vm, blob + at->code_data);
	uint64_t scopes = data + java_int(vm, blob + at->code_scopes);

	return (struct parts){
		.code = blob + java_int(vm, blob + at->blob_code),
		.deopt = blob + java_int(vm, blob + at->code_deopt),
		.deopt_handle = blob + java_int(vm, blob + at->code_deopt_handle),
		.descriptions = data + java_int(vm, blob + at->code_places),
		.descriptions_end = scopes,
		.scopes = scopes,
		.methods = at->blob_relocations
				   ? java_word(vm, blob + at->blob_data) +
					     java_int(vm, blob + at->blob_relocations)
				   : blob + java_int(vm, blob + at->blob_data) +
					     java_peek(vm->tid, blob + at->code_metadata,
						       sizeof(uint16_t)),
	};
}

/* The offset of the innermost scope at exactly this address; 0 if there is none. */
static uint32_t find_scope(const struct java_vm *vm, const struct parts *parts, uint64_t pc)
{
	struct description found;
	uint64_t low = 0, high = (parts->descriptions_end - parts->descriptions) / sizeof(found);
	int64_t wanted = (int64_t)(pc - parts->code);

	while (low < high) {
		uint64_t middle = low + (high - low) / 2;

		if (!memory_read_all(vm->tid, parts->descriptions + middle * sizeof(found), &found,
				     sizeof(found)))
			return 0;
		if (found.pc_offset == wanted)
			return found.scope;
		if (found.pc_offset < wanted)
			low = middle + 1;
		else
			high = middle;
	}
	return 0;
}

static bool read_scopes(const struct java_vm *vm, uint64_t blob, uint64_t pc,
			struct java_place *place)
{
	struct parts parts = parts_of(vm, blob);

	if (pc == parts.deopt || pc == parts.deopt_handle) {
		place->is_replaced = true;
		place->original_pc = java_int(vm, blob + vm->at.code_original_pc);
		return true;
	}
	for (uint32_t scope = find_scope(vm, &parts, pc); scope;) {
		unsigned char bytes[MAX_SCOPE_SIZE];
		size_t got = memory_read(vm->tid, parts.scopes + scope, bytes, sizeof(bytes));
		struct java_stream stream = { bytes, bytes + got, .version = vm->at.version };

		scope = java_stream_unsigned(&stream);

		/* Both count from 1. The index 0 is a synchronized method's entry. */
		uint32_t method = java_stream_unsigned(&stream),
			 index = java_stream_unsigned(&stream);

		if (stream.is_overrun || !method || place->scopes.count == MAX_INLINED)
			return false;
		*VEC_ADD(&place->scopes) =
			(struct java_scope){ java_word(vm,
						       parts.methods + (method - 1) * JAVA_WORD),
					     index ? index - 1 : 0 };
	}
	return place->scopes.count;
}

static bool read_place(const struct java_vm *vm, uint64_t pc, struct java_place *place)
{
	const struct java_layout *at = &vm->at;
	struct java_reads *reads = &place->reads;
	uint64_t block = find_block(vm, pc), blob = block + at->block_size;

	if (!block || !java_reads_number(reads, vm->tid, block + at->block_used, 1))
		return false;
	const char *name = java_constant_string(
		&vm->libjvm, java_reads_number(reads, vm->tid, blob + at->blob_name, JAVA_WORD));
	int32_t words = (int32_t)java_reads_number(reads, vm->tid, blob + at->blob_frame_size,
						   sizeof(words));
	bool is_wrapper = strcmp(name, "native nmethod") == 0;

	place->frame_size = words > 0 ? words * JAVA_WORD : 0;
	place->is_routine = after_prefix(name, "StubRoutines");
	place->calls_foreign = strcmp(name, "nep_invoker_blob") == 0;
	if (!is_wrapper && strcmp(name, "nmethod") != 0)
		return true;
	/* No two compilations have the same number. */
	java_reads_number(reads, vm->tid, blob + at->code_id, sizeof(uint32_t));
	if (!is_wrapper)
		return read_scopes(vm, blob, pc, place);
	VEC_ADD(&place->scopes)->method =
		java_reads_number(reads, vm->tid, blob + at->code_method, JAVA_WORD);
	return true;
}

const struct java_place *java_place_at(struct java_vm *vm, uint64_t pc)
{
	struct java_place *place = map_get(&vm->places, pc);

	if (place && java_reads_still_hold(&place->reads, vm->tid))
		return place;
	free_place(map_remove(&vm->places, pc));
	if (vm->places.count == MAX_JAVA_CACHED)
		java_places_free(&vm->places);
	place = NEW(struct java_place);
	if (!read_place(vm, pc, place) || place->reads.has_failed) {
		free_place(place);
		return NULL;
	}
	map_put(&vm->places, pc, place);
	return place;
}
