#include "strace/strings.h"

#include "base/process_memory.h"

#include <inttypes.h>
#include <limits.h>
#include <sys/param.h>

#define MAX_SHOWN (64 << 20) /* bytes of one buffer, whatever -s and the call say */
#define MAX_ITEMS (1 << 20)

static const char lettered[] = "\t\n\v\f\r\"\\", letters[] = "tnvfr\"\\";

static bool is_plain(char byte)
{
	return (byte >= ' ' && byte < 0x7f) || (byte && strchr(lettered, byte));
}

void log_escaped(struct text *out, enum hex_style hex, const char *bytes, size_t length,
		 const char *also)
{
	for (size_t i = 0; hex == HEX_NON_ASCII && i < length; i++)
		if (!is_plain(bytes[i]))
			hex = HEX_ALL;
	for (size_t i = 0; i < length; i++) {
		bool as_number = hex == HEX_ALL || !is_plain(bytes[i]) || strchr(also, bytes[i]);
		bool digit_follows = i + 1 < length && bytes[i + 1] >= '0' && bytes[i + 1] <= '7';
		const char *special = strchr(lettered, bytes[i]);

		if (as_number && (hex == HEX_ALL || hex == HEX_ESCAPES))
			text_format(out, "\\x%02x", (unsigned char)bytes[i]);
		else if (as_number)
			text_format(out, "\\%0*o", digit_follows ? 3 : 1, (unsigned char)bytes[i]);
		else if (special)
			text_format(out, "\\%c", letters[special - lettered]);
		else
			text_append(out, bytes + i, 1);
	}
}

void log_quoted(struct text *out, enum hex_style hex, const char *bytes, size_t length)
{
	text_add(out, "\"");
	log_escaped(out, hex, bytes, length, "");
	text_add(out, "\"");
}

void log_pointer(struct text *out, uint64_t address)
{
	if (address)
		text_format(out, "%#" PRIx64, address);
	else
		text_add(out, "NULL");
}

void log_buffer(struct text *out, const struct log_thread *thread, uint64_t address,
		uint64_t length)
{
	size_t shown = MIN(MIN(length, thread->style->string_limit), MAX_SHOWN);
	AUTO_FREE char *bytes = xcalloc(shown, 1);

	if (!address || !memory_read_all(thread->tid, address, bytes, shown)) {
		log_pointer(out, address);
		return;
	}
	log_quoted(out, thread->style->hex, bytes, shown);
	text_add(out, shown < length ? "..." : "");
}

void log_string(struct text *out, const struct log_thread *thread, uint64_t address, uint64_t limit)
{
	AUTO(text_free) struct text bytes = { 0 };

	limit = MIN(limit, MAX_SHOWN);
	for (bool ended = false; !ended && bytes.length <= limit;) {
		char piece[256];
		size_t got = memory_read(thread->tid, address + bytes.length, piece, sizeof(piece));
		size_t length = strnlen(piece, got);

		if (!got) {
			log_pointer(out, address);
			return;
		}
		text_append(&bytes, piece, length);
		ended = length < got;
	}
	log_quoted(out, thread->style->hex, bytes.bytes, MIN(bytes.length, limit));
	text_add(out, bytes.length > limit ? "..." : "");
}

/* Every supported machine is little-endian. */
static bool read_word(const struct log_thread *thread, uint64_t array, size_t index, uint64_t *out)
{
	*out = 0;
	return memory_read_all(thread->tid, array + index * thread->pointer_size, out,
			       thread->pointer_size);
}

/* Starts an item of an array. Returns false, having written "...", if -s allows no more. */
static bool start_item(struct text *out, const struct log_style *style, size_t index)
{
	bool fits = style->unabridged || index < style->string_limit;

	text_format(out, "%s%s", index ? ", " : "", fits ? "" : "...");
	return fits;
}

void log_string_array(struct text *out, const struct log_thread *thread, uint64_t address,
		      bool count_only)
{
	uint64_t item = 0;
	size_t count = 0;

	if (!read_word(thread, address, 0, &item)) {
		log_pointer(out, address);
		return;
	}
	while (count < MAX_ITEMS && read_word(thread, address, count, &item) && item)
		count++;
	if (count_only) {
		text_format(out, "%#" PRIx64 " /* %zu var%s */", address, count, plural(count));
		return;
	}
	text_add(out, "[");
	for (size_t i = 0; i < count && start_item(out, thread->style, i); i++) {
		read_word(thread, address, i, &item);
		log_string(out, thread, item, thread->style->string_limit);
	}
	text_add(out, "]");
}

void log_vector(struct text *out, const struct log_thread *thread, uint64_t address, uint64_t count,
		uint64_t filled)
{
	uint64_t base = 0, length = 0;

	if (count > IOV_MAX || (count && !read_word(thread, address, 2 * count - 1, &length))) {
		log_pointer(out, address);
		return;
	}
	text_add(out, "[");
	for (size_t i = 0; i < count && start_item(out, thread->style, i); i++) {
		read_word(thread, address, 2 * i, &base);
		read_word(thread, address, 2 * i + 1, &length);
		text_add(out, "{iov_base=");
		log_buffer(out, thread, base, MIN(length, filled));
		text_format(out, ", iov_len=%" PRIu64 "}", length);
		filled -= MIN(length, filled);
	}
	text_add(out, "]");
}
