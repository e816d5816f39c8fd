#include "language/java_method.h"

#include "language/java_heap.h"
#include "language/java_names.h"
#include "language/java_origin.h"

#define ACCESS_NATIVE 0x100
#define METHOD_HIDDEN 0x8  /* up to Java 20 */
#define BODY_HIDDEN 0x1000 /* later */
#define BODY_HAS_LINES 0x1
#define LONG_STEP 0xff /* in a line table, before a step that one byte cannot hold */
#define LINE_BITS 3
#define INDEX_BITS 16

static void free_method(void *value)
{
	struct java_method *method = value;

	if (!method)
		return;
	free(method->name);
	free(method->path);
	VEC_FREE(&method->lines);
	java_reads_free(&method->reads);
	free(method);
}

void java_methods_free(struct map *methods)
{
	map_free(methods, free_method);
}

static void read_lines(const struct java_vm *vm, struct java_method *method, uint64_t body)
{
	uint64_t start = method->code + method->code_size;
	uint64_t size = body + java_int(vm, body + vm->at.body_words) * JAVA_WORD - start;
	const unsigned char *bytes = java_reads_bytes(&method->reads, vm->tid, start, size);

	if (!bytes)
		return;
	struct java_stream stream = { bytes, bytes + size, .version = vm->at.version };
	struct java_line at = { 0 };

	for (unsigned step; (step = java_stream_byte(&stream));) {
		at.index += step == LONG_STEP ? (uint32_t)java_stream_signed(&stream)
					      : step >> LINE_BITS;
		at.line += step == LONG_STEP ? (uint32_t)java_stream_signed(&stream)
					     : step % (1 << LINE_BITS);
		*VEC_ADD(&method->lines) = at;
	}
	method->reads.has_failed |= stream.is_overrun;
}

static char *pool_symbol(const struct java_vm *vm, struct java_reads *reads, uint64_t pool,
			 uint64_t index)
{
	uint64_t slot = pool + vm->at.pool_size + index * JAVA_WORD;

	return index ? java_symbol(vm, reads, java_reads_number(reads, vm->tid, slot, JAVA_WORD))
		     : NULL;
}

static char *path_of(const char *class, const char *source)
{
	const char *dot = strrchr(class, '.');
	int package = dot ? (int)(dot - class) + 1 : 0;
	char *path =
		source ? xformat("%.*s%s", package, class, source) : xformat("%s.class", class);

	for (int i = 0; i < package; i++)
		if (path[i] == '.')
			path[i] = '/';
	return path;
}

static bool read_names(struct java_vm *vm, struct java_method *method, uint64_t pool,
		       uint64_t name_index)
{
	const struct java_layout *at = &vm->at;
	uint64_t class =
		java_reads_number(&method->reads, vm->tid, pool + at->pool_class, JAVA_WORD);
	uint64_t source_index = java_peek(
		vm->tid, at->pool_source ? pool + at->pool_source : class + at->class_source,
		sizeof(uint16_t));
	/* Java 11 keeps the index in the class, whose pool is a new one once it is redefined. */
	uint64_t source_pool = at->pool_source ? pool : java_word(vm, class + at->class_pool);
	AUTO(java_reads_free) struct java_reads unchecked = { 0 };
	AUTO_FREE char *class_name = java_class_name(vm, &method->reads, class);
	AUTO_FREE char *name = pool_symbol(vm, &method->reads, pool, name_index);
	AUTO_FREE char *source = pool_symbol(vm, &unchecked, source_pool, source_index);

	if (!class_name || !name)
		return false;
	method->name = xformat("%s.%s", class_name, name);
	method->path = path_of(class_name, source);
	method->has_source = source;
	method->is_hidden |= java_class_only_forwards(class_name);
	if (!method->is_hidden)
		method->origin = java_origin(vm, class, class_name);
	return true;
}

static bool read_method(struct java_vm *vm, uint64_t address, struct java_method *method)
{
	const struct java_layout *at = &vm->at;
	uint64_t body =
		java_reads_number(&method->reads, vm->tid, address + at->method_body, JAVA_WORD);
	const unsigned char *header =
		java_reads_bytes(&method->reads, vm->tid, body, at->body_size);

	if (!header)
		return false;
	uint64_t flags = java_number(header + at->body_flags, sizeof(uint16_t));
	uint64_t pool = java_number(header + at->body_pool, JAVA_WORD);
	uint64_t name_index = java_number(header + at->body_name, sizeof(uint16_t));

	method->code = body + at->body_size;
	method->code_size = java_number(header + at->body_code_size, sizeof(uint16_t));
	method->is_native = java_int(vm, address + at->method_access) & ACCESS_NATIVE;
	method->is_hidden = at->method_flags
				    ? java_int(vm, address + at->method_flags) & METHOD_HIDDEN
				    : flags & BODY_HIDDEN;
	method->is_archived = java_word(vm, at->archive_start) <= address &&
			      address < java_word(vm, at->archive_end);
	if (flags & BODY_HAS_LINES)
		read_lines(vm, method, body);
	return read_names(vm, method, pool, name_index) && !method->reads.has_failed;
}

const struct java_method *java_method_at(struct java_vm *vm, uint64_t address)
{
	struct java_method *method = map_get(&vm->methods, address);

	if (method && (method->is_archived || java_reads_still_hold(&method->reads, vm->tid)))
		return method;
	free_method(map_remove(&vm->methods, address));
	if (vm->methods.count == MAX_JAVA_CACHED)
		java_methods_free(&vm->methods);
	method = NEW(struct java_method);
	if (!read_method(vm, address, method)) {
		free_method(method);
		return NULL;
	}
	map_put(&vm->methods, address, method);
	return method;
}

/* The table need not be in order. */
static uint64_t line_at(const struct java_method *method, uint32_t index)
{
	struct java_line best = { 0 };

	VEC_EACH(line, &method->lines) {
		if (line->index == index)
			return line->line;
		if (line->index < index && line->index >= best.index)
			best = *line;
	}
	return best.line;
}

struct frame java_method_frame(const struct java_method *method, uint32_t index)
{
	uint64_t line = line_at(method, index);

	return (struct frame){
		.module = method->path,
		/* The line tells overloads apart, and the index the calls on one line. */
		.offset = line << INDEX_BITS | index,
		.function = method->name,
		.file = method->has_source ? method->path : NULL,
		.line = line,
		.language = LANGUAGE_JAVA,
		.origin = method->origin,
	};
}
