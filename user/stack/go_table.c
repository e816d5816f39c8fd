#include "stack/go_table.h"

#include <elf.h>

#define CHECKED_TREES 16 /* of inlined calls, before their base address is believed */
#define NONE UINT32_MAX

/* The words of the runtime's `moduledata`. A slice takes three. */
enum {
	MODULE_HEADER = 0,
	MODULE_NAMES = 1,
	MODULE_UNITS = 4,
	MODULE_FILES = 7,
	MODULE_VALUES = 10,
	MODULE_FUNCTIONS = 13,
	MODULE_INDEX = 16,
	MODULE_MIN_PC = 20,
	MODULE_MAX_PC = 21,
	MODULE_TEXT = 22,
	MODULE_FIRST_DATA_BASE = 38, /* `gofunc` is here in Go 1.18, and has moved up since */
	MODULE_WORDS = 48,
};

/* Byte offsets in the runtime's `_func`. */
enum {
	FUNCTION_NAME = 4,
	FUNCTION_FRAME_SIZES = 16,
	FUNCTION_FILES = 20,
	FUNCTION_LINES = 24,
	FUNCTION_TABLE_COUNT = 28,
	FUNCTION_UNIT = 32,
};

#define TABLE_OF_INLINED 2 /* among the tables that follow a `_func` */
#define DATA_OF_INLINED 3  /* among the offsets that follow those */

static const struct format {
	uint32_t magic;
	size_t function_size;
	size_t call_size, call_name, call_parent; /* of an `inlinedCall` */
} formats[] = {
	{ 0xfffffff0, 40, 20, 12, 16 }, /* Go 1.18 and 1.19 */
	{ 0xfffffff1, 44, 16, 4, 8 },
};

struct span {
	const unsigned char *bytes;
	uint64_t size;
};

struct go_table {
	const struct elf_file *file;
	const struct format *format;
	struct span names, units, files, values, functions;
	struct span index; /* each function's start and its place in `functions`; then the end */
	size_t count;
	unsigned instruction_size;
	uint64_t text, data_base;
};

struct function {
	uint64_t at; /* in `functions` */
	uint32_t start, size;
};

static uint32_t number_at(struct span span, uint64_t at)
{
	uint32_t number = NONE;

	if (at < span.size && span.size - at >= sizeof(number))
		memcpy(&number, span.bytes + at, sizeof(number));
	return number;
}

/* NULL unless a string starts there. */
static const char *string_at(struct span span, uint64_t at)
{
	if (at >= span.size || (at && span.bytes[at - 1]) || !span.bytes[at] ||
	    !memchr(span.bytes + at, 0, span.size - at))
		return NULL;
	return (const char *)span.bytes + at;
}

static struct span span_of(const struct elf_file *file, uint64_t address, uint64_t size)
{
	const unsigned char *bytes = elf_file_bytes(file, address, size);

	return (struct span){ bytes, bytes ? size : 0 };
}

static struct function function_number(const struct go_table *table, size_t number)
{
	uint32_t start = number_at(table->index, 8 * number);

	return (struct function){ number_at(table->index, 8 * number + 4), start,
				  number_at(table->index, 8 * number + 8) - start };
}

static bool find_function(const struct go_table *table, uint64_t address, struct function *out)
{
	uint64_t offset = address - table->text;
	size_t low = 0, high = table->count;

	while (high - low > 1) {
		size_t middle = low + (high - low) / 2;

		if (function_number(table, middle).start <= offset)
			low = middle;
		else
			high = middle;
	}
	*out = function_number(table, low);
	return offset - out->start < out->size;
}

static uint32_t member(const struct go_table *table, const struct function *function, uint64_t at)
{
	return number_at(table->functions, function->at + at);
}

static bool take_varint(struct span span, uint64_t *at, uint32_t *out)
{
	*out = 0;
	for (unsigned shift = 0; shift < 32 && *at < span.size; shift += 7) {
		unsigned char byte = span.bytes[(*at)++];

		*out |= (uint32_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return true;
	}
	return false;
}

/* A table is pairs of a change in the value and the length of code for which it then holds. */
static uint32_t value_at(const struct go_table *table, uint32_t start, uint32_t offset)
{
	uint32_t value = NONE, change = 0, length = 0;
	uint64_t at = start, end = 0;

	while (start && take_varint(table->values, &at, &change) && (change || !end) &&
	       take_varint(table->values, &at, &length)) {
		value += change & 1 ? ~(change >> 1) : change >> 1;
		end += (uint64_t)length * table->instruction_size;
		if (offset < end)
			return value;
	}
	return NONE;
}

/* The offset of the function's inlined calls from `data_base`; or NONE. */
static uint32_t inlined_calls(const struct go_table *table, const struct function *function)
{
	size_t size = table->format->function_size;
	uint64_t tables = member(table, function, FUNCTION_TABLE_COUNT);
	uint32_t data_count = member(table, function, size - 4) >> 24;

	if (tables <= TABLE_OF_INLINED || data_count <= DATA_OF_INLINED)
		return NONE;
	return member(table, function, size + 4 * (tables + DATA_OF_INLINED));
}

/* The inlined function's name, or NULL. `offset` becomes that of its call. */
static const char *read_call(const struct go_table *table, const struct function *function,
			     uint64_t number, uint32_t *offset)
{
	const struct format *format = table->format;
	struct span call = span_of(table->file,
				   table->data_base + inlined_calls(table, function) +
					   number * format->call_size,
				   format->call_size);

	*offset = number_at(call, format->call_parent);
	return *offset < function->size
		       ? string_at(table->names, number_at(call, format->call_name))
		       : NULL;
}

static uint32_t call_at(const struct go_table *table, const struct function *function,
			uint32_t offset)
{
	uint64_t at = table->format->function_size + sizeof(uint32_t) * TABLE_OF_INLINED;

	return inlined_calls(table, function) == NONE
		       ? NONE
		       : value_at(table, member(table, function, at), offset);
}

static struct go_position position_at(const struct go_table *table, const struct function *function,
				      uint32_t offset)
{
	uint64_t file = value_at(table, member(table, function, FUNCTION_FILES), offset);
	uint64_t entry = 4 * (member(table, function, FUNCTION_UNIT) + file);

	return (struct go_position){
		string_at(table->names, member(table, function, FUNCTION_NAME)),
		string_at(table->files, number_at(table->units, entry)),
		(int)value_at(table, member(table, function, FUNCTION_LINES), offset),
	};
}

size_t go_table_positions(const struct go_table *table, uint64_t address,
			  struct go_position out[GO_MAX_INLINED])
{
	struct function function;

	if (!find_function(table, address, &function))
		return 0;
	uint32_t offset = address - table->text - function.start;

	for (size_t i = 0; i < GO_MAX_INLINED; i++) {
		uint32_t call = call_at(table, &function, offset);

		out[i] = position_at(table, &function, offset);
		if (call != NONE)
			out[i].function = read_call(table, &function, call, &offset);
		if (!out[i].function || !out[i].file || out[i].line < 0)
			return 0;
		if (call == NONE)
			return i + 1;
	}
	return 0;
}

int go_table_frame_size(const struct go_table *table, uint64_t address)
{
	struct function function;

	if (!find_function(table, address, &function))
		return -1;
	return (int)value_at(table, member(table, &function, FUNCTION_FRAME_SIZES),
			     address - table->text - function.start);
}

const char *go_table_file_of(const struct go_table *table, const char *name)
{
	for (size_t i = 0; i < table->count; i++) {
		struct function function = function_number(table, i);
		const char *own = string_at(table->names, member(table, &function, FUNCTION_NAME));

		if (own && strcmp(own, name) == 0)
			return position_at(table, &function, 0).file;
	}
	return NULL;
}

static bool has_sound_calls(const struct go_table *table)
{
	size_t checked = 0;

	for (size_t i = 0; i < table->count && checked < CHECKED_TREES; i++) {
		struct function function = function_number(table, i);
		uint32_t offset = 0;

		if (inlined_calls(table, &function) == NONE)
			continue;
		const char *name = read_call(table, &function, 0, &offset);

		/* Zeros would pass for a call of the first name. */
		if (!name || (name == (const char *)table->names.bytes && !offset))
			return false;
		checked++;
	}
	return true;
}

static bool read_module(struct go_table *table, const uint64_t *words)
{
	const struct elf_file *file = table->file;
	struct span header = span_of(file, words[MODULE_HEADER], 16);

	table->format = NULL;
	for (size_t i = 0; i < COUNT_OF(formats); i++)
		if (number_at(header, 0) == formats[i].magic)
			table->format = &formats[i];
	if (!table->format)
		return false;
	table->instruction_size = header.bytes[6];
	table->count = number_at(header, 8);
	table->text = words[MODULE_TEXT];
	table->names = span_of(file, words[MODULE_NAMES], words[MODULE_NAMES + 1]);
	table->units = span_of(file, words[MODULE_UNITS], 4 * words[MODULE_UNITS + 1]);
	table->files = span_of(file, words[MODULE_FILES], words[MODULE_FILES + 1]);
	table->values = span_of(file, words[MODULE_VALUES], words[MODULE_VALUES + 1]);
	table->functions = span_of(file, words[MODULE_FUNCTIONS], words[MODULE_FUNCTIONS + 1]);
	table->index = span_of(file, words[MODULE_INDEX], 8 * table->count + 4);
	if (!table->index.size || words[MODULE_INDEX + 1] != table->count + 1 ||
	    words[MODULE_MIN_PC] != table->text + number_at(table->index, 0) ||
	    words[MODULE_MAX_PC] != table->text + number_at(table->index, 8 * table->count))
		return false;
	for (size_t i = MODULE_FIRST_DATA_BASE; i < MODULE_WORDS; i++) {
		table->data_base = words[i];
		if (has_sound_calls(table))
			return true;
	}
	return false;
}

static void read_words(const unsigned char *bytes, size_t word_size, size_t count, uint64_t *out)
{
	for (size_t i = 0; i < count; i++) {
		out[i] = 0;
		memcpy(&out[i], bytes + i * word_size, word_size);
	}
}

/* No symbol says where `moduledata` is. It starts with the header, which the names follow. */
static bool find_module(struct go_table *table, const unsigned char *bytes, size_t size)
{
	uint64_t words[MODULE_WORDS];
	size_t word = table->file->word_size;

	for (size_t at = 0; at + MODULE_WORDS * word <= size; at += word) {
		read_words(bytes + at, word, 4, words);
		if (words[MODULE_NAMES] - words[MODULE_HEADER] - 1 > UINT8_MAX ||
		    words[MODULE_NAMES + 1] != words[MODULE_NAMES + 2])
			continue;
		read_words(bytes + at, word, MODULE_WORDS, words);
		if (read_module(table, words))
			return true;
	}
	return false;
}

/* Some linkers leave the pointers of a position-independent file to the loader. */
static bool find_relocated_module(struct go_table *table, struct elf_section data)
{
	struct elf_section list = elf_file_section(table->file, ".rela.dyn");
	AUTO_FREE unsigned char *copy = xmemdup(data.bytes, data.size);
	Elf64_Rela entry;

	if (!list.size)
		list = elf_file_section(table->file, ".rela");
	for (size_t at = 0; at + sizeof(entry) <= list.size; at += sizeof(entry)) {
		memcpy(&entry, list.bytes + at, sizeof(entry));

		uint64_t place = entry.r_offset - data.address;

		if (place < data.size && data.size - place >= sizeof(entry.r_addend))
			memcpy(copy + place, &entry.r_addend, sizeof(entry.r_addend));
	}
	return find_module(table, copy, data.size);
}

struct go_table *go_table_open(const struct elf_file *file)
{
	struct go_table table = { .file = file };
	struct elf_section data = elf_file_section(file, ".go.module");

	if (!data.size)
		data = elf_file_section(file, ".noptrdata");
	if (!data.size ||
	    (!find_module(&table, data.bytes, data.size) && !find_relocated_module(&table, data)))
		return NULL;
	return xmemdup(&table, sizeof(table));
}

void go_table_free(struct go_table *table)
{
	free(table);
}
