#include "base/quote.h"

#include <locale.h>
#include <wchar.h>

static bool is_control(wchar_t c)
{
	return c < 0x20 || (c >= 0x7f && c < 0xa0);
}

static void escape(struct text *out, const char *bytes, size_t length, bool controls_too)
{
	size_t plain = 0;

	while (plain < length && bytes[plain] >= 0x20 && bytes[plain] < 0x7f)
		plain++;
	text_append(out, bytes, plain);
	if (plain == length)
		return;

	locale_t utf8 = xcheck(newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0));
	locale_t before = uselocale(utf8);

	for (size_t at = plain; at < length;) {
		mbstate_t state = { 0 };
		wchar_t c = 0;
		size_t size = mbrtowc(&c, bytes + at, length - at, &state);

		if (controls_too && bytes[at] && strchr("\n\r\t", bytes[at])) {
			text_add(out, c == '\n' ? "\\n" : c == '\r' ? "\\r" : "\\t");
			at++;
		} else if (size == 0 || size > 4 || c > 0x10ffff ||
			   (controls_too && is_control(c))) {
			text_format(out, "\\x%02x", (unsigned char)bytes[at++]);
		} else {
			text_append(out, bytes + at, size);
			at += size;
		}
	}
	uselocale(before);
	freelocale(utf8);
}

void quote_utf8(struct text *out, const char *bytes, size_t length)
{
	escape(out, bytes, length, false);
}

char *quote_printable(const char *bytes, size_t length)
{
	struct text out = { 0 };

	escape(&out, bytes, length, true);
	return text_take(&out);
}

char *quote_string(const char *string)
{
	return quote_printable(string, strlen(string));
}

void quote_shell(struct text *out, const char *word)
{
	static const char safe[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				   "0123456789_-+=:,./@%";

	if (*word && !word[strspn(word, safe)]) {
		text_add(out, word);
		return;
	}
	text_add(out, "'");
	for (; *word; word++) {
		if (*word == '\'')
			text_add(out, "'\\''");
		else
			text_append(out, word, 1);
	}
	text_add(out, "'");
}

char *quote_command(const struct strings *argv)
{
	struct text out = { 0 };

	VEC_EACH(word, argv) {
		if (out.length)
			text_add(&out, " ");
		quote_shell(&out, *word);
	}
	return text_take(&out);
}
