#include "report/escape.h"

#include "base/quote.h"

#include <stdarg.h>

static const char *entity_of(char c)
{
	switch (c) {
	case '&':
		return "&amp;";
	case '<':
		return "&lt;";
	case '>':
		return "&gt;";
	case '"':
		return "&quot;";
	case '\'':
		return "&#39;";
	default:
		return NULL;
	}
}

static void escape(FILE *out, const char *bytes, size_t length)
{
	AUTO_FREE char *printable = quote_printable(bytes, length);

	for (const char *c = printable; *c; c++) {
		if (entity_of(*c))
			fputs(entity_of(*c), out);
		else
			fputc(*c, out);
	}
}

void escape_print(FILE *out, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	for (const char *c = format; *c; c++) {
		if (*c != '%' || *++c == '%') {
			fputc(*c, out);
		} else if (*c == 's') {
			const char *text = va_arg(args, const char *);

			escape(out, text, strlen(text));
		} else {
			fprintf(out, "%" PRIu64, va_arg(args, uint64_t));
			c += strcspn(c, "u");
		}
	}
	va_end(args);
}

void escape_lines(FILE *out, const char *text)
{
	while (*text) {
		size_t length = strcspn(text, "\n\t");
		bool crlf = length && text[length] == '\n' && text[length - 1] == '\r';

		escape(out, text, length - crlf);
		text += length;
		if (*text)
			fputc(*text++, out);
	}
}

/* Invalid UTF-8 is left in the strings that are kept byte for byte. */
static size_t write_beyond_ascii(FILE *out, const char *bytes, size_t length)
{
	AUTO(text_free) struct text valid = { 0 };
	size_t written = 0;

	quote_utf8(&valid, bytes, length);
	for (const char *c = valid.bytes; *c; c++)
		written += fprintf(out, *c == '\\' ? "\\u%04x" : "%c", *c);
	return written;
}

static size_t write_json(FILE *out, const char *json, bool in_script)
{
	size_t written = 0;

	for (size_t length = 0; *json; json += length) {
		bool is_ascii = (unsigned char)*json < 0x7f;

		length = 0;
		while (json[length] && ((unsigned char)json[length] < 0x7f) == is_ascii &&
		       !(in_script && json[length] == '<'))
			length++;
		if (!length)
			written += fprintf(out, "\\u%04x", json[length++]);
		else if (is_ascii)
			written += fwrite(json, 1, length, out);
		else
			written += write_beyond_ascii(out, json, length);
	}
	return written;
}

void escape_json(FILE *out, const char *json)
{
	write_json(out, json, false);
}

size_t escape_script_json(FILE *out, const char *json)
{
	return write_json(out, json, true);
}
