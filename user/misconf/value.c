#include "misconf/value.h"

#include "base/pattern.h"
#include "base/text.h"

#include <ctype.h>

#define SPACES " \t\r\n"
#define UNIT_WORD                                                                                  \
	"(?i)^[ \\t]+(?:[kmgt]b|bytes?|(?:milli|micro)?seconds?|minutes?|hours?|days?|weeks?)"     \
	"(?=\\s|$)"

size_t value_number_length(const char *text)
{
	size_t sign = *text == '-' || *text == '+',
	       length = sign + strspn(text + sign, "0123456789");

	if (length == sign)
		return 0;
	if (text[length] == '.' && isdigit((unsigned char)text[length + 1]))
		length += 1 + strspn(text + length + 1, "0123456789");
	return length;
}

static size_t word_length(const char *text)
{
	size_t length = 0;

	for (char quote = 0; text[length] && (quote || !strchr(SPACES, text[length])); length++) {
		if (text[length] == '\\' && text[length + 1])
			length++;
		else if (text[length] == quote)
			quote = 0;
		else if (!length && strchr("\"'", *text))
			quote = *text;
	}

	size_t unit = strlen(text + length);

	if (length && value_number_length(text) == length &&
	    pattern_match_start(UNIT_WORD, text + length, &unit) == PATTERN_YES)
		length += unit;
	return length;
}

void value_split(const char *value, struct parts *out)
{
	do {
		size_t gap = strspn(value, SPACES), length = word_length(value + gap);
		AUTO_FREE char *word = xstrndup(value + gap, length);
		char *port = string_matches(word, "^(?:\\d+\\.){3}\\d+:\\d+$") ? strchr(word, ':')
									       : NULL;

		strings_take(&out->separators, xstrndup(value, gap));
		strings_take(&out->texts, xstrndup(word, port ? (size_t)(port - word) : length));
		if (port) {
			strings_add(&out->separators, ":");
			strings_add(&out->texts, port + 1);
		}
		value += gap + length;
	} while (*value);
}

void parts_add(struct parts *parts, const char *text)
{
	strings_add(&parts->separators, parts->texts.count ? " " : "");
	strings_add(&parts->texts, text);
}

char *parts_join(const struct parts *parts, size_t index, const char *text)
{
	struct text whole = { 0 };

	for (size_t i = 0; i < parts->texts.count; i++)
		text_format(&whole, "%s%s", parts->separators.items[i],
			    i == index ? text : parts->texts.items[i]);
	return text_take(&whole);
}

void parts_free(struct parts *parts)
{
	strings_free(&parts->texts);
	strings_free(&parts->separators);
}

static bool is_quoted(const char *text)
{
	size_t length = strlen(text);

	return length >= 2 && strchr("\"'", *text) && text[length - 1] == *text;
}

char *value_unquoted(const char *text)
{
	return is_quoted(text) ? xstrndup(text + 1, strlen(text) - 2) : xstrdup(text);
}

char *value_quoted_like(const char *like, const char *inner)
{
	return is_quoted(like) ? xformat("%c%s%c", *like, inner, *like) : xstrdup(inner);
}

const char *value_infer_type(const char *key, const char *part)
{
	/* The first row whose patterns fit the key and the value. */
	static const struct {
		const char *key, *value, *type;
	} rows[] = {
		{ "", "(?i)^(?:yes|no|on|off|true|false)$", "BOOL" },
		{ "(?i)(?:^|[^a-z])port$|^listen$|(?-i)Port$|(?i)address$", "^\\d{1,5}$", "PORT" },
		{ "(?i)umask|perm|mode$", "^[0-7]{3,4}$", "PERMISSION" },
		{ "", "^(?:\\d{1,3}\\.){3}\\d{1,3}$", "IP" },
		{ "", "^[-+]?\\d+\\.\\d+$", "NUM[DOUBLE,,,]" },
		{ "", "^[-+]?\\d{10,}$", "NUM[LONGLONG,,,]" },
		{ "", "^[-+]?\\d+$", "NUM[INT,,,]" },
		{ "", "^[-+]?\\d+\\s*[A-Za-z]{1,12}$", "NUM[LONGLONG,,,unit]" },
		{ "", "^[a-z]+://[^/]", "URL" },
		{ "(?i)(?:dir|directory|directories|folder|root|home)$", "^[^$]", "PATH[,N,D]" },
		{ "(?i)(?:log|pid|socket|lock)[-_.]?(?:file)?$", "[/.]", "PATH[,Y,F]" },
		{ "(?i)(?:file|filename|path)$", ".", "PATH[,N,F]" },
		{ "", "^\\.{0,2}/.*/$", "PATH[,N,D]" },
		{ "", "^\\.{0,2}/.", "PATH[,N,F]" },
		{ "", "^[A-Za-z][\\w-]*$", "ENUM" },
		{ "", "^\\S+$", "SPECSTR" },
	};
	AUTO_FREE char *value = value_unquoted(part);

	for (size_t i = 0; i < COUNT_OF(rows); i++)
		if (string_matches(value, rows[i].value) && string_matches(key, rows[i].key))
			return rows[i].type;
	return "STR";
}
