#include "language/python_objects.h"

#include <limits.h>

#define MAX_BYTES (4 << 20)
/* In a string's state, from its kind on. The kind is the width of a character. */
#define STATE_KIND 0x7
#define STATE_COMPACT 0x8
#define STATE_ASCII 0x10

uint64_t python_word_at(pid_t tid, uint64_t address)
{
	uint64_t word = 0;

	return memory_read_all(tid, address, &word, sizeof(word)) ? word : 0;
}

bool python_has_type(pid_t tid, const struct python_layout *layout, uint64_t address,
		     const char *name)
{
	uint64_t type = python_word_at(tid, address + layout->object_start + PYTHON_OBJECT_TYPE);
	uint64_t type_name = python_word_at(tid, type + layout->object_start + PYTHON_TYPE_NAME);
	char found[sizeof("bytes")];
	size_t size = strlen(name) + 1;

	return size <= sizeof(found) && memory_read_all(tid, type_name, found, size) &&
	       memcmp(found, name, size) == 0;
}

/* The count of references, which comes first and keeps changing, is left out. */
static const unsigned char *copy_object(pid_t tid, uint64_t address, size_t data, size_t size,
					struct python_copy *copy)
{
	size_t length = data + size - PYTHON_OBJECT_TYPE;
	AUTO_FREE char *bytes = xcalloc(length, 1);

	copy->address = address + PYTHON_OBJECT_TYPE;
	if (!memory_read_all(tid, copy->address, bytes, length))
		return NULL;
	text_append(&copy->bytes, bytes, length);
	return (const unsigned char *)copy->bytes.bytes + data - PYTHON_OBJECT_TYPE;
}

static void add_character(struct text *out, uint32_t character)
{
	static const unsigned char leads[] = { 0, 0xc0, 0xe0, 0xf0 };
	/* Python decodes a byte of a file's name that is not UTF-8 as this. */
	bool is_raw_byte = character >= 0xdc80 && character <= 0xdcff;
	int more =
		is_raw_byte ? 0 : (character > 0x7f) + (character > 0x7ff) + (character > 0xffff);

	text_append(out, &(unsigned char){ leads[more] | character >> 6 * more }, 1);
	while (more--)
		text_append(out, &(unsigned char){ 0x80 | (character >> 6 * more & 0x3f) }, 1);
}

bool python_read_string(pid_t tid, const struct python_layout *layout, uint64_t address,
			struct text *out, struct python_copy *copy)
{
	unsigned char head[PYTHON_STRING_STATE + sizeof(int32_t)];
	uint64_t start = address + layout->object_start;

	if (!memory_read_all(tid, start, head, sizeof(head)) ||
	    !python_has_type(tid, layout, address, "str"))
		return false;
	uint64_t length = python_word(head, PYTHON_OBJECT_SIZE);
	unsigned state =
		(uint32_t)python_int(head, PYTHON_STRING_STATE) >> layout->string.kind_shift;
	size_t width = state & STATE_KIND;

	if (!(state & STATE_COMPACT) || length > PATH_MAX || width > sizeof(uint32_t))
		return false;
	const unsigned char *data = copy_object(tid, start,
						state & STATE_ASCII ? layout->string.ascii_data
								    : layout->string.wide_data,
						length * width, copy);

	for (size_t i = 0; data && i < length; i++) {
		uint32_t character = 0;

		memcpy(&character, data + i * width, width);
		add_character(out, character);
	}
	return data;
}

bool python_read_bytes(pid_t tid, const struct python_layout *layout, uint64_t address,
		       struct text *out, struct python_copy *copy)
{
	unsigned char head[PYTHON_BYTES_DATA];
	uint64_t start = address + layout->object_start;

	if (!memory_read_all(tid, start, head, sizeof(head)) ||
	    !python_has_type(tid, layout, address, "bytes"))
		return false;
	uint64_t size = python_word(head, PYTHON_OBJECT_SIZE);
	const unsigned char *data =
		size <= MAX_BYTES ? copy_object(tid, start, sizeof(head), size, copy) : NULL;

	if (data)
		text_append(out, data, size);
	return data;
}
