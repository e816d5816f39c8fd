#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>

void text_append(struct text *text, const void *bytes, size_t length)
{
	if (!text->bytes || text->length + length >= text->capacity) {
		text->capacity = 2 * (text->length + length) + 32;
		text->bytes = xcheck(realloc(text->bytes, text->capacity));
	}
	if (length)
		memcpy(text->bytes + text->length, bytes, length);
	text->length += length;
	text->bytes[text->length] = '\0';
}

void text_add(struct text *text, const char *string)
{
	text_append(text, string, strlen(string));
}

void text_format(struct text *text, const char *format, ...)
{
	AUTO_FREE char *piece = NULL;
	va_list args;

	va_start(args, format);
	int length = vasprintf(&piece, format, args);
	va_end(args);
	text_append(text, xcheck(length < 0 ? NULL : piece), length);
}

void text_consume(struct text *text, size_t length)
{
	if (!length)
		return;
	text->length -= length;
	memmove(text->bytes, text->bytes + length, text->length + 1);
}

const char *text_string(const struct text *text)
{
	return text->bytes ? text->bytes : "";
}

char *text_take(struct text *text)
{
	char *string = text->bytes ? text->bytes : xstrdup("");

	*text = (struct text){ 0 };
	return string;
}

void text_free(struct text *text)
{
	free(text->bytes);
	*text = (struct text){ 0 };
}

const char *after_prefix(const char *string, const char *prefix)
{
	size_t length = strlen(prefix);

	return strncmp(string, prefix, length) == 0 ? string + length : NULL;
}

bool has_suffix(const char *string, const char *suffix)
{
	size_t length = strlen(string), tail = strlen(suffix);

	return length >= tail && strcmp(string + length - tail, suffix) == 0;
}

const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}
