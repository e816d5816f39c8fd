#include "language/python_lines.h"

#define UNIT 2 /* bytes in an instruction, or in an entry of its cache */
#define NO_LINE_310 (-128)

/* The forms of an entry from 3.11. Lower ones are short: the same line, and a byte of columns. */
enum form {
	FORM_SAME_LINE = 10, /* the next two advance by one line and by two */
	FORM_NO_COLUMNS = 13,
	FORM_LONG,
	FORM_NO_PLACE,
};

struct cursor {
	const unsigned char *at, *end;
};

struct span {
	int64_t line, more_lines, column, end_column;
};

static unsigned take_byte(struct cursor *cursor)
{
	return cursor->at < cursor->end ? *cursor->at++ : 0;
}

/* Six bits in each byte, the lowest first. The seventh says that more follow. */
static int64_t take_number(struct cursor *cursor)
{
	int64_t number = 0;

	for (unsigned shift = 0, byte = 0x40; byte & 0x40 && shift < 36; shift += 6) {
		byte = take_byte(cursor);
		number |= (int64_t)(byte & 0x3f) << shift;
	}
	return number;
}

static int64_t take_signed(struct cursor *cursor)
{
	int64_t number = take_number(cursor);

	return number & 1 ? -(number >> 1) : number >> 1;
}

static struct span take_span(struct cursor *cursor, unsigned form, int64_t *line)
{
	struct span span = { 0 };

	if (form == FORM_NO_PLACE)
		return span;
	if (form >= FORM_NO_COLUMNS)
		*line += take_signed(cursor);
	if (form == FORM_LONG) {
		span.more_lines = take_number(cursor);
		span.column = take_number(cursor) - 1;
		span.end_column = take_number(cursor) - 1;
	} else if (form < FORM_SAME_LINE) {
		unsigned columns = take_byte(cursor);

		span.column = form << 3 | columns >> 4;
		span.end_column = span.column + (columns & 0xf);
	} else if (form < FORM_NO_COLUMNS) {
		*line += form - FORM_SAME_LINE;
		span.column = take_byte(cursor);
		span.end_column = take_byte(cursor);
	}
	span.line = *line;
	return span;
}

static bool find_from_311(struct cursor *cursor, int64_t line, uint64_t offset,
			  struct python_place *out)
{
	struct span last = { 0 };

	out->offset = 0;
	for (uint64_t start = 0; cursor->at < cursor->end;) {
		unsigned head = take_byte(cursor);
		struct span span = take_span(cursor, head >> 3 & 0xf, &line);

		if (!(head & 0x80))
			return false;
		if (memcmp(&span, &last, sizeof(span)) != 0)
			out->offset = start;
		last = span;
		start += (uint64_t)((head & 7) + 1) * UNIT;
		if (offset < start) {
			out->line = span.line;
			return true;
		}
	}
	return false;
}

/* Each pair is the length of a range of bytecode, and the step to that range's line. */
static bool find_in_310(struct cursor *cursor, int64_t line, uint64_t offset,
			struct python_place *out)
{
	for (uint64_t end = 0; cursor->at < cursor->end;) {
		end += take_byte(cursor);

		int8_t step = (int8_t)take_byte(cursor);

		if (step != NO_LINE_310)
			line += step;
		if (offset < end) {
			*out = (struct python_place){ offset, step == NO_LINE_310 ? 0 : line };
			return true;
		}
	}
	return false;
}

/* Each pair is the distance to the start of the next line's bytecode, and the step to that line. */
static bool find_in_39(struct cursor *cursor, int64_t line, uint64_t offset,
		       struct python_place *out)
{
	for (uint64_t start = 0; cursor->at < cursor->end;) {
		start += take_byte(cursor);
		if (offset < start)
			break;
		line += (int8_t)take_byte(cursor);
	}
	*out = (struct python_place){ offset, line };
	return true;
}

bool python_find_place(unsigned minor, const struct text *table, int first_line, uint64_t offset,
		       struct python_place *out)
{
	const unsigned char *bytes = (const unsigned char *)text_string(table);
	struct cursor cursor = { bytes, bytes + table->length };
	bool is_found = minor >= 11   ? find_from_311(&cursor, first_line, offset, out)
			: minor == 10 ? find_in_310(&cursor, first_line, offset, out)
				      : find_in_39(&cursor, first_line, offset, out);

	return is_found && out->line >= 0;
}
