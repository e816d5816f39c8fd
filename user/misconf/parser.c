#include "misconf/parser.h"

#include "base/pattern.h"

#include <ctype.h>

static char *copy_of(const struct parser *parser, struct range range)
{
	return xstrndup(parser->text + range.start, range.end - range.start);
}

size_t parser_next_line(const struct parser *parser, size_t at)
{
	const char *end = strchrnul(parser->text + at, '\n');

	return end - parser->text + (*end == '\n');
}

struct range parser_trim(const struct parser *parser, struct range range)
{
	while (range.start < range.end && isspace((unsigned char)parser->text[range.start]))
		range.start++;
	while (range.start < range.end && isspace((unsigned char)parser->text[range.end - 1]))
		range.end--;
	return range;
}

struct entry *parser_add(struct parser *parser, struct range key, struct range value)
{
	struct entry *entry = VEC_ADD(&parser->out->entries);

	*entry = (struct entry){ .key = copy_of(parser, key),
				 .value = copy_of(parser, value),
				 .key_bytes = key,
				 .value_bytes = value,
				 .next_line = parser_next_line(parser, value.end),
				 .section = parser->section };
	return entry;
}

void parser_open_section(struct parser *parser, struct range name)
{
	*VEC_ADD(&parser->out->sections) =
		(struct section){ copy_of(parser, parser_trim(parser, name)), parser->section,
				  parser->length };
	parser->section = parser->out->sections.count - 1;
}

void parser_close_section(struct parser *parser, size_t at)
{
	struct section *section = &parser->out->sections.items[parser->section];
	size_t line = at;

	if (!parser->section)
		return;
	while (line > 0 && strchr(" \t", parser->text[line - 1]))
		line--;
	section->last_line = line > 0 && parser->text[line - 1] == '\n' ? line : at;
	parser->section = section->parent;
}

bool parser_is_default(const char *key, const char *value, bool plainly)
{
	if (!string_matches(key, "^[A-Za-z](?:[\\w.-]*\\w)?$") ||
	    string_matches(key, "^(?:e\\.g|i\\.e|https?|if|is|to|or|of|in|at|and|than)$") ||
	    string_matches(value, "<[^>]*>|\\.\\.\\.|[a-z)][.,:?]$"))
		return false;
	if (plainly)
		return true;
	/* With only a blank between key and value, any sentence would do. */
	if (!*value ||
	    string_matches(
		    value,
		    "(?i)(?:^|\\s)(?:the|an?|is|are|to|of|in|for|and|or|if|be|it|by|that|this|"
		    "with|can|will|as|not|when|which|you)(?:\\s|$)|, |(?:\\S+\\s+){5}"))
		return false;
	if (string_matches(key, "^[a-z][a-z0-9]*[-_.]|^[A-Z][A-Za-z]*[a-z][A-Z]"))
		return true;
	return string_matches(key, "^[a-z]") &&
	       string_matches(value, "(?i)^(?:yes|no|on|off|true|false|-?\\d\\S*"
				     "|/\\S+|\"[^\"]*\")(?: \\d\\S*)*$");
}
