#include "base/quote.h"

#include <wchar.h>

struct character {
	const char *bytes;
	size_t size;
	wchar_t code;
	bool valid; /* otherwise it is one byte: NUL, or no part of any UTF-8 */
};

static bool is_control(wchar_t c)
{
	return c < 0x20 || (c >= 0x7f && c < 0xa0);
}

/* It reorders or breaks the line around it, or XML forbids it. */
static bool disturbs_text(wchar_t c)
{
	return c == 0x61c || c == 0x200e || c == 0x200f || (c >= 0x2028 && c <= 0x202e) ||
	       (c >= 0x2066 && c <= 0x2069) || c == 0xfffe || c == 0xffff;
}

static bool is_printable(struct character c)
{
	return c.valid && !is_control(c.code) && !disturbs_text(c.code);
}

/* Not mbrtowc: that needs a UTF-8 locale, which a sandbox on an image may lack. */
static struct character decode(const char *bytes, size_t length)
{
	static const wchar_t least[] = { 0, 1, 0x80, 0x800, 0x10000 };
	const struct character invalid = { .bytes = bytes, .size = 1 };
	unsigned char first = *bytes;
	size_t size = first < 0x80 ? 1 : first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
	wchar_t code = size == 1 ? first : first & (0x7f >> size);

	if ((first & 0xc0) == 0x80 || first >= 0xf8 || size > length)
		return invalid;
	for (size_t i = 1; i < size; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return invalid;
		code = code << 6 | (bytes[i] & 0x3f);
	}
	if (code < least[size] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
		return invalid;
	return (struct character){ bytes, size, code, true };
}

/* Calls `escape` for each character but printable ASCII, and copies those for which it is false. */
static void transcribe(struct text *out, const char *bytes, size_t length,
		       bool (*escape)(struct text *, struct character))
{
	size_t plain = 0;

	while (plain < length && bytes[plain] >= 0x20 && bytes[plain] < 0x7f)
		plain++;
	text_append(out, bytes, plain);
	for (size_t at = plain; at < length;) {
		struct character c = decode(bytes + at, length - at);

		if (!escape(out, c))
			text_append(out, c.bytes, c.size);
		at += c.size;
	}
}

/* \n, \r and \t, as both C and printf(1) write them. */
static bool escape_by_letter(struct text *out, struct character c)
{
	if (!c.valid || !strchr("\n\r\t", *c.bytes))
		return false;
	text_add(out, c.code == '\n' ? "\\n" : c.code == '\r' ? "\\r" : "\\t");
	return true;
}

static bool escape_invalid(struct text *out, struct character c)
{
	if (!c.valid)
		text_format(out, "\\x%02x", (unsigned char)*c.bytes);
	return !c.valid;
}

static bool escape_for_display(struct text *out, struct character c)
{
	if (is_printable(c))
		return false;
	if (c.valid && disturbs_text(c.code))
		text_format(out, "\\u%04x", (unsigned)c.code);
	else if (!escape_by_letter(out, c))
		for (size_t i = 0; i < c.size; i++)
			text_format(out, "\\x%02x", (unsigned char)c.bytes[i]);
	return true;
}

/* What is below DEL is either escaped already, or the layout between values. */
static bool escape_for_json(struct text *out, struct character c)
{
	if (!c.valid || c.code < 0x7f || is_printable(c))
		return false;
	text_format(out, "\\u%04x", (unsigned)c.code);
	return true;
}

static bool escape_for_printf(struct text *out, struct character c)
{
	if (is_printable(c))
		return false;
	if (!escape_by_letter(out, c))
		for (size_t i = 0; i < c.size; i++)
			text_format(out, "\\%03o", (unsigned char)c.bytes[i]);
	return true;
}

void quote_utf8(struct text *out, const char *bytes, size_t length)
{
	transcribe(out, bytes, length, escape_invalid);
}

char *quote_printable(const char *bytes, size_t length)
{
	struct text out = { 0 };

	transcribe(&out, bytes, length, escape_for_display);
	return text_take(&out);
}

char *quote_string(const char *string)
{
	return quote_printable(string, strlen(string));
}

char *quote_json(const char *json)
{
	AUTO(text_free) struct text out = { 0 };
	size_t ascii = 0, length = strlen(json);

	while (ascii < length && (unsigned char)json[ascii] < 0x7f)
		ascii++;
	if (ascii == length)
		return NULL;
	transcribe(&out, json, length, escape_for_json);
	return out.length == length ? NULL : text_take(&out);
}

static void add_single_quoted(struct text *out, const char *word)
{
	text_add(out, "'");
	for (; *word; word++) {
		if (*word == '\'')
			text_add(out, "'\\''");
		else
			text_append(out, word, 1);
	}
	text_add(out, "'");
}

static void add_literal(struct text *out, const char *word)
{
	static const char safe[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				   "0123456789_-+=:,./@%";

	if (*word && !word[strspn(word, safe)])
		text_add(out, word);
	else
		add_single_quoted(out, word);
}

/* dash has no $'...', so printf makes the bytes. An interactive bash would expand a "!". */
static void add_printf(struct text *out, const char *word)
{
	AUTO(text_free) struct text format = { 0 };

	for (const char *c = word; *c; c++) {
		if (*c == '\'' || *c == '!' || (*c == '-' && c == word))
			text_format(&format, "\\%03o", *c);
		else
			text_append(&format, c, 1);
		if (*c == '\\' || *c == '%')
			text_append(&format, c, 1);
	}
	text_add(out, "\"$(printf '");
	transcribe(out, format.bytes, format.length, escape_for_printf);
	text_add(out, "')\"");
}

void quote_shell(struct text *out, const char *word)
{
	size_t length = strlen(word), end = length;

	while (end && word[end - 1] == '\n')
		end--;
	AUTO_FREE char *body = xstrndup(word, end);
	AUTO_FREE char *printable = quote_string(body);

	if (strcmp(printable, body) != 0)
		add_printf(out, body);
	else if (end || !length)
		add_literal(out, body);
	/* $(...) drops final newlines. Every shell starts with a space, a tab and one in IFS. */
	for (; end < length; end++)
		text_add(out, "\"${IFS#??}\"");
}

char *quote_command(const struct strings *argv)
{
	struct text out = { 0 };

	VEC_EACH(word, argv) {
		if (word > argv->items)
			text_add(&out, " ");
		else if (strchr(*word, '='))
			text_add(&out, "''"); /* or it would be an assignment */
		quote_shell(&out, *word);
	}
	return text_take(&out);
}

char *quote_command_label(const struct strings *argv)
{
	struct text out = { 0 };

	VEC_EACH(word, argv) {
		if (word > argv->items)
			text_add(&out, " ");
		add_literal(&out, *word);
	}
	return text_take(&out);
}
