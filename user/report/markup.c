#include "report/markup.h"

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

/* The code point, if it is one that reverses the text after it or that XML forbids; else 0. */
static unsigned unfit_character(const char *valid_utf8)
{
	const unsigned char *bytes = (const unsigned char *)valid_utf8;

	if ((bytes[0] & 0xf0) != 0xe0)
		return 0;
	unsigned c = (bytes[0] & 0xfU) << 12 | (bytes[1] & 0x3fU) << 6 | (bytes[2] & 0x3fU);

	return (c >= 0x202a && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069) || c >= 0xfffe ? c : 0;
}

static void escape(FILE *out, const char *bytes, size_t length)
{
	AUTO_FREE char *printable = quote_printable(bytes, length);

	for (const char *c = printable; *c; c++) {
		if (entity_of(*c)) {
			fputs(entity_of(*c), out);
		} else if (unfit_character(c)) {
			fprintf(out, "\\u%04x", unfit_character(c));
			c += 2;
		} else {
			fputc(*c, out);
		}
	}
}

void markup_print(FILE *out, const char *format, ...)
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

void markup_lines(FILE *out, const char *text)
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

/* json-c escapes the controls below the blank, but neither DEL nor those from U+0080. */
static size_t write_json(FILE *out, const char *json, const char *unfit)
{
	size_t written = 0;

	while (*json) {
		size_t plain = strcspn(json, unfit);
		const unsigned char *next = (const unsigned char *)json + plain;

		written += fwrite(json, 1, plain, out);
		json += plain;
		if (next[0] == 0xc2 && next[1] >= 0x80 && next[1] < 0xa0) {
			written += fprintf(out, "\\u%04x", next[1]);
			json += 2;
		} else if (next[0] == 0xc2) {
			written += fwrite(json++, 1, 1, out);
		} else if (next[0]) {
			written += fprintf(out, "\\u%04x", (unsigned char)*json++);
		}
	}
	return written;
}

void markup_json(FILE *out, const char *json)
{
	write_json(out, json, "\x7f\xc2");
}

size_t markup_script_json(FILE *out, const char *json)
{
	return write_json(out, json, "\x7f\xc2<");
}
