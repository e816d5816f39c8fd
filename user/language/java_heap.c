#include "language/java_heap.h"

#include "base/hash.h"

#define MAX_CLASSES 100000
#define MAX_SUPERCLASSES 16
#define MAX_FLAGS 10000
#define MAX_STRING 8192
#define COMPACT_CLASS_SHIFT 42 /* of the class in a compact header */

/* Up to Java 20, a field is described by 16-bit slots. */
enum {
	SLOT_ACCESS,
	SLOT_NAME,
	SLOT_OFFSET = 4,
	SLOT_COUNT = 6
};
#define ACCESS_INJECTED 0x400
#define OFFSET_TAG_BITS 2

/* Later, by numbers in a stream, where each of these flags adds one. */
#define FIELD_WITH_EXTRAS 0x15
#define FIELD_INJECTED 0x2

struct field {
	uint64_t name, offset;
	bool is_injected; /* by the VM, which then has the name among its own symbols */
};

char *java_symbol(const struct java_vm *vm, struct java_reads *reads, uint64_t symbol)
{
	AUTO(java_reads_free) struct java_reads unused = { 0 };
	size_t length = java_peek(vm->tid, symbol + vm->at.symbol_length, sizeof(uint16_t));
	const unsigned char *bytes = java_reads_bytes(reads ? reads : &unused, vm->tid,
						      symbol + vm->at.symbol_text, length);

	return bytes && length ? xstrndup((const char *)bytes, length) : NULL;
}

char *java_class_name(const struct java_vm *vm, struct java_reads *reads, uint64_t class)
{
	uint64_t field = class + vm->at.class_name;
	char *name = java_symbol(vm, reads,
				 reads ? java_reads_number(reads, vm->tid, field, JAVA_WORD)
				       : java_word(vm, field));

	for (char *slash = name; slash && (slash = strchr(slash, '/'));)
		*slash = '.';
	return name;
}

uint64_t java_find_class(const struct java_vm *vm, const char *name)
{
	uint64_t loader =
		java_word(vm, java_word(vm, vm->at.object_class) + vm->at.class_loader_data);
	uint64_t class = java_word(vm, loader + vm->at.loader_classes);

	for (size_t i = 0; class && i < MAX_CLASSES; i++) {
		AUTO_FREE char *own = java_class_name(vm, NULL, class);

		if (own && strcmp(own, name) == 0)
			return class;
		class = java_word(vm, class + vm->at.class_next);
	}
	return 0;
}

uint64_t java_mirror(const struct java_vm *vm, uint64_t class)
{
	return java_word(vm, java_word(vm, class + vm->at.class_mirror));
}

uint64_t java_mirrored_class(const struct java_vm *vm, uint64_t mirror)
{
	uint64_t class = java_word(vm, mirror + java_int(vm, vm->at.mirror_class_offset));

	return mirror && java_mirror(vm, class) == mirror ? class : 0;
}

static void read_option(struct java_vm *vm, uint64_t flag)
{
	const struct {
		const char *name;
		bool *value;
	} options[] = {
		{ "UseCompressedOops", &vm->heap.has_short_references },
		{ "UseCompressedClassPointers", &vm->heap.has_short_classes },
		{ "UseCompactObjectHeaders", &vm->heap.has_compact_headers },
		{ "UseZGC", &vm->heap.has_stale_references },
		{ "UseShenandoahGC", &vm->heap.has_stale_references },
	};
	const char *name =
		java_constant_string(&vm->libjvm, java_word(vm, flag + vm->at.flag_name));

	for (size_t i = 0; i < COUNT_OF(options); i++)
		if (strcmp(name, options[i].name) == 0 &&
		    java_peek(vm->tid, java_word(vm, flag + vm->at.flag_address), 1))
			*options[i].value = true;
}

const struct java_heap_format *java_heap_format(struct java_vm *vm)
{
	const struct java_layout *at = &vm->at;

	if (vm->heap.is_known)
		return &vm->heap;
	vm->heap = (struct java_heap_format){
		.is_known = true,
		.object_base = java_word(vm, at->object_base),
		.object_shift = java_int(vm, at->object_shift) % 64,
		.class_base = java_word(vm, at->class_base),
		.class_shift = java_int(vm, at->class_shift) % 64,
	};
	uint64_t flags = java_word(vm, at->flags), count = java_word(vm, at->flag_count);

	for (size_t i = 0; i < count && i < MAX_FLAGS; i++)
		read_option(vm, flags + i * at->flag_size);
	return &vm->heap;
}

uint64_t java_class_of(struct java_vm *vm, uint64_t object)
{
	const struct java_heap_format *format = java_heap_format(vm);

	if (!format->has_short_classes)
		return java_word(vm, object + JAVA_WORD);
	uint64_t class = format->has_compact_headers ? java_word(vm, object) >> COMPACT_CLASS_SHIFT
						     : java_int(vm, object + JAVA_WORD);

	return class ? format->class_base + (class << format->class_shift) : 0;
}

static struct field next_field(struct java_stream *stream)
{
	struct field field = { 0 };

	if (stream->version < 21) {
		uint16_t slots[SLOT_COUNT];

		for (size_t i = 0; i < sizeof(slots); i++)
			((unsigned char *)slots)[i] = java_stream_byte(stream);
		return (struct field){
			slots[SLOT_NAME],
			java_number(&slots[SLOT_OFFSET], sizeof(uint32_t)) >> OFFSET_TAG_BITS,
			slots[SLOT_ACCESS] & ACCESS_INJECTED,
		};
	}
	field.name = java_stream_unsigned(stream);
	java_stream_unsigned(stream); /* its type */
	field.offset = java_stream_unsigned(stream);
	java_stream_unsigned(stream); /* its modifiers */

	uint32_t flags = java_stream_unsigned(stream);

	field.is_injected = flags & FIELD_INJECTED;
	for (int extras = __builtin_popcount(flags & FIELD_WITH_EXTRAS); extras; extras--)
		java_stream_unsigned(stream);
	return field;
}

static uint64_t declared_offset(const struct java_vm *vm, uint64_t class, const char *name)
{
	AUTO(java_reads_free) struct java_reads reads = { 0 };
	bool has_slots = vm->at.version < 21;
	uint64_t array = java_word(vm, class + vm->at.class_fields);
	uint64_t size = java_int(vm, array) * (has_slots ? sizeof(uint16_t) : 1);
	uint64_t constants = java_word(vm, class + vm->at.class_pool) + vm->at.pool_size;
	const unsigned char *bytes = java_reads_bytes(&reads, vm->tid, array + sizeof(int), size);

	if (!bytes)
		return 0;
	struct java_stream stream = { bytes, bytes + size, .version = vm->at.version };

	/* The stream starts with the numbers of declared and of injected fields. */
	for (int i = 0; i < 2 && !has_slots; i++)
		java_stream_unsigned(&stream);
	for (struct field field; field = next_field(&stream), !stream.is_overrun;) {
		uint64_t names = field.is_injected ? vm->at.vm_symbols : constants;
		AUTO_FREE char *own =
			java_symbol(vm, NULL, java_word(vm, names + field.name * JAVA_WORD));

		if (own && strcmp(own, name) == 0)
			return field.offset;
	}
	return 0;
}

static uint64_t field_offset(struct java_vm *vm, uint64_t class, const char *name)
{
	uint64_t key = hash_string(hash_number(HASH_START, class), name);
	uint64_t offset = (uint64_t)map_get(&vm->field_offsets, key);

	for (size_t i = 0; class && !offset && i < MAX_SUPERCLASSES; i++) {
		offset = declared_offset(vm, class, name);
		class = java_word(vm, class + vm->at.class_super);
	}
	if (offset)
		map_put(&vm->field_offsets, key, (void *)offset);
	return offset;
}

uint64_t java_field(struct java_vm *vm, uint64_t object, const char *name)
{
	uint64_t offset = object ? field_offset(vm, java_class_of(vm, object), name) : 0;

	return offset ? object + offset : 0;
}

static uint64_t reference_at(struct java_vm *vm, uint64_t address)
{
	const struct java_heap_format *format = java_heap_format(vm);

	if (!format->has_short_references)
		return java_word(vm, address);
	uint64_t number = java_int(vm, address);

	return number ? format->object_base + (number << format->object_shift) : 0;
}

uint64_t java_follow(struct java_vm *vm, uint64_t object, const char *field)
{
	return reference_at(vm, java_field(vm, object, field));
}

uint64_t java_follow_static(struct java_vm *vm, uint64_t class, const char *field)
{
	uint64_t offset = field_offset(vm, class, field);

	return offset ? reference_at(vm, java_mirror(vm, class) + offset) : 0;
}

char *java_string(struct java_vm *vm, uint64_t string)
{
	const struct java_heap_format *format = java_heap_format(vm);
	uint64_t array = java_follow(vm, string, "value");
	size_t width = java_peek(vm->tid, java_field(vm, string, "coder"), 1) ? 2 : 1;
	uint64_t header = format->has_compact_headers ? 8 : format->has_short_classes ? 12 : 16;
	uint64_t size = java_int(vm, array + header), start = array + header + sizeof(uint32_t);
	unsigned char bytes[MAX_STRING];

	if (vm->at.version < 23)
		start += start % JAVA_WORD;
	if (!size || size > sizeof(bytes) || !memory_read_all(vm->tid, start, bytes, size))
		return NULL;
	char *text = xcalloc(size + 1, 1);

	for (size_t i = 0; i < size / width; i++) {
		uint64_t character = java_number(bytes + i * width, width);

		text[i] = character < 0x80 ? (char)character : '?';
	}
	return text;
}
