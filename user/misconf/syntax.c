#include "misconf/syntax.h"

#include "base/path.h"
#include "base/pattern.h"
#include "base/suggest.h"
#include "misconf/parser.h"

#include <ctype.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static const char *const names[] = {
	[SYNTAX_LINES] = "lines",
	[SYNTAX_INI] = "ini",
	[SYNTAX_PROPERTIES] = "properties",
	[SYNTAX_APACHE] = "apache",
	[SYNTAX_NGINX] = "nginx",
	[SYNTAX_NGINX_TESTS] = "nginx-tests",
	[SYNTAX_XML] = "xml",
	[SYNTAX_AUGEAS] = "augeas",
};

int syntax_named(const char *name, enum syntax *out, struct error *err)
{
	struct suggestion nearest = { .typed = name };

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		*out = i;
		if (strcasecmp(name, names[i]) == 0)
			return 0;
		suggestion_offer(&nearest, names[i]);
	}
	error_fill(err, EINVAL, "\"%s\" is no syntax that sysfault reads", name);
	return suggestion_hint(&nearest,
			       "give lines, ini, properties, apache, nginx, xml or augeas", err);
}

static bool matches(const char *text, const char *pattern)
{
	return pattern_occurs(pattern, text, strlen(text));
}

enum syntax syntax_guess(const char *path, const char *text)
{
	if (matches(path, "(?i)\\.xml$") ||
	    matches(text, "^(?:\\xef\\xbb\\xbf)?\\s*<(?:\\?xml|configuration)"))
		return SYNTAX_XML;
	if (matches(path, "(?i)\\.properties$"))
		return SYNTAX_PROPERTIES;
	if (matches(text, "(?m)^(?:\\xef\\xbb\\xbf)?[ \\t]*\\[[^]\\n]+\\][ \\t\\r]*(?:[#;]|$)") ||
	    matches(path, "(?i)\\.(?:ini|cnf)$"))
		return SYNTAX_INI;
	if (matches(text, "(?m)^[ \\t]*</\\w+>") ||
	    matches(path_last(path), "(?i)^(?:httpd|apache)"))
		return SYNTAX_APACHE;
	if (matches(text, "(?m)^[ \\t]*\\w+[ \\t][^#=\\n]*;[ \\t\\r]*$|^[ \\t]*\\w+[ \\t]*\\{"))
		return SYNTAX_NGINX;
	return SYNTAX_LINES;
}

/* The one that most lines have which start with `prefix` and a key; or NULL if there are none. */
static const char *vote(const char *text, const char *prefix, bool with_blank)
{
	static const char *const delimiters[] = { " = ", "=", ": ", " " };
	size_t votes[COUNT_OF(delimiters)] = { 0 }, best = 0;

	for (const char *at = text; *at; at = strchrnul(at, '\n')) {
		at += strspn(at, BLANKS "\n" BYTE_ORDER_MARK);

		const char *key = after_prefix(at, prefix);

		if (!key || !isalpha((unsigned char)*key))
			continue;

		const char *end = key + strcspn(key, BLANKS "\n=:");
		char mark = end[strspn(end, " \t")];

		if (mark == '=' || *end == ':')
			votes[mark == '=' ? *end == '=' : 2]++;
		else
			votes[3] += with_blank && !strchr("\r\n", mark);
	}
	/* A blank loses a tie, since lines such as includes often have no other delimiter. */
	for (size_t i = 1; i < COUNT_OF(delimiters); i++)
		if (votes[i] > votes[best])
			best = i;
	return votes[best] ? delimiters[best] : NULL;
}

const char *syntax_default_delimiter(enum syntax syntax, const char *text)
{
	bool is_lines = syntax == SYNTAX_LINES;
	const char *found = NULL;

	/* In some files every option is commented out. */
	if ((is_lines || syntax == SYNTAX_INI) &&
	    ((found = vote(text, "", is_lines)) || (found = vote(text, "#", is_lines))))
		return found;
	return syntax == SYNTAX_INI || syntax == SYNTAX_PROPERTIES ? "=" : " ";
}

/* A mark inside a value splits a line too, but leaves more than one word as its key. */
static bool some_key_precedes(char mark, const char *text, const struct parsed_config *parsed)
{
	VEC_EACH(entry, &parsed->entries) {
		const char *after = text + entry->key_bytes.end;

		if (!entry->commented && !strpbrk(entry->key, BLANKS "=:") &&
		    after[strspn(after, BLANKS)] == mark)
			return true;
	}
	return false;
}

const char *syntax_detect_mismatch(const struct syntax_options *syntax_options, const char *text,
				   const struct parsed_config *parsed)
{
	if (syntax_options->syntax != SYNTAX_LINES && syntax_options->syntax != SYNTAX_INI &&
	    syntax_options->syntax != SYNTAX_APACHE)
		return NULL;

	const char *usual = vote(text, "", true);
	char mark = syntax_options->delimiter[strspn(syntax_options->delimiter, BLANKS)];

	if (!usual || usual[strspn(usual, BLANKS)] == mark)
		return NULL;
	return mark && some_key_precedes(mark, text, parsed) ? NULL : usual;
}

bool syntax_same_key(enum syntax syntax, const char *a, const char *b)
{
	if (syntax == SYNTAX_LINES || syntax == SYNTAX_APACHE)
		return strcasecmp(a, b) == 0;
	if (syntax != SYNTAX_INI)
		return strcmp(a, b) == 0;
	for (; *a && *b; a++, b++)
		if (tolower((unsigned char)*a) != tolower((unsigned char)*b) &&
		    !(strchr("-_", *a) && strchr("-_", *b)))
			return false;
	return *a == *b;
}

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
	if (!matches(key, "^[A-Za-z](?:[\\w.-]*\\w)?$") ||
	    matches(key, "^(?:e\\.g|i\\.e|https?|if|is|to|or|of|in|at|and|than)$") ||
	    matches(value, "<[^>]*>|\\.\\.\\.|[a-z)][.,:?]$"))
		return false;
	if (plainly)
		return true;
	/* With only a blank between key and value, any sentence would do. */
	if (!*value ||
	    matches(value,
		    "(?i)(?:^|\\s)(?:the|an?|is|are|to|of|in|for|and|or|if|be|it|by|that|this|"
		    "with|can|will|as|not|when|which|you)(?:\\s|$)|, |(?:\\S+\\s+){5}"))
		return false;
	if (matches(key, "^[a-z][a-z0-9]*[-_.]|^[A-Z][A-Za-z]*[a-z][A-Z]"))
		return true;
	return matches(key, "^[a-z]") && matches(value, "(?i)^(?:yes|no|on|off|true|false|-?\\d\\S*"
							"|/\\S+|\"[^\"]*\")(?: \\d\\S*)*$");
}

static int compare_entries(const void *a, const void *b)
{
	size_t first = ((const struct entry *)a)->value_bytes.start;
	size_t second = ((const struct entry *)b)->value_bytes.start;

	return (first > second) - (first < second);
}

/* An option is on the line of its key; but in XML, errors point at the value. */
static void number_lines(const struct parser *parser)
{
	bool by_key = parser->syntax_options->syntax != SYNTAX_XML &&
		      parser->syntax_options->syntax != SYNTAX_AUGEAS;
	size_t at = 0, line = 1;

	VEC_SORT(&parser->out->entries, compare_entries);
	VEC_EACH(entry, &parser->out->entries) {
		for (; at < (by_key ? entry->key_bytes : entry->value_bytes).start; at++)
			line += parser->text[at] == '\n';
		entry->line = line;
	}
}

int syntax_parse(const struct syntax_options *syntax_options, const char *bytes, size_t length,
		 struct parsed_config *out, struct error *err)
{
	if (memchr(bytes, '\0', length)) {
		error_fill(err, EILSEQ, "holds NUL bytes, so it is UTF-16 or not text");
		return error_hint(err, "save it as UTF-8");
	}
	if (memchr(bytes, '\r', length) && !memchr(bytes, '\n', length)) {
		error_fill(err, EILSEQ, "its lines end with a carriage return alone");
		return error_hint(err, "save it with LF or CRLF line ends");
	}
	AUTO_FREE char *text = xstrndup(bytes, length);
	struct parser parser = { syntax_options, text, after_prefix(text, BYTE_ORDER_MARK) ? 3 : 0,
				 length,	 out,  0 };
	int result = 0;

	parser_open_section(&parser, (struct range){ 0 });
	if (syntax_options->syntax == SYNTAX_XML)
		result = parse_xml(&parser, err);
	else if (syntax_options->syntax == SYNTAX_AUGEAS)
		result = parse_augeas(&parser, err);
	else if (syntax_options->syntax == SYNTAX_NGINX)
		parse_nginx(&parser);
	else if (syntax_options->syntax == SYNTAX_NGINX_TESTS)
		parse_nginx_tests(&parser);
	else
		parse_lines(&parser);
	number_lines(&parser);
	return result;
}

void parsed_config_free(struct parsed_config *parsed)
{
	VEC_EACH(entry, &parsed->entries) {
		free(entry->key);
		free(entry->value);
	}
	VEC_EACH(section, &parsed->sections)
		free(section->name);
	VEC_FREE(&parsed->entries);
	VEC_FREE(&parsed->sections);
}
