/* Directives that end with a semicolon, in blocks with braces. */
#include "base/pattern.h"
#include "misconf/parser.h"
#include "misconf/syntax_ops.h"

#include <ctype.h>

#define TESTS_START "%%TEST_GLOBALS%%"
#define TESTS_END "\nEOF"

struct reader {
	struct parser *parser;
	size_t at, end;
	size_t hidden; /* how many blocks that are commented out are open */
};

static size_t end_of_word(const char *text, size_t at, size_t end)
{
	char quote = strchr("\"'", text[at]) ? text[at++] : '\0';

	for (; at < end; at++) {
		if (text[at] == '\\' && at + 1 < end)
			at++;
		else if (quote && text[at] == quote)
			return at + 1;
		else if (!quote && (isspace((unsigned char)text[at]) || text[at] == ';' ||
				    (text[at] == '{' && text[at - 1] != '$')))
			break;
	}
	return at;
}

static void read_comment(struct reader *reader)
{
	struct parser *parser = reader->parser;
	const char *text = parser->text;
	size_t end = strchrnul(text + reader->at, '\n') - text, before = reader->at;
	struct range line = parser_trim(parser, (struct range){ reader->at + 1, end });

	reader->at = end;
	while (before > parser->start && strchr(" \t", text[before - 1]))
		before--;
	if (line.start == line.end || (before > parser->start && text[before - 1] != '\n'))
		return;
	if (text[line.end - 1] == '{')
		reader->hidden++;
	if (text[line.start] == '}' && reader->hidden)
		reader->hidden--;
	if (reader->hidden || !pattern_occurs("^[a-z]\\w+\\s[^;{}]+;(?:\\s*#|$)", text + line.start,
					      line.end - line.start))
		return;

	struct range key = { line.start, end_of_word(text, line.start, line.end) };
	struct range value = { key.end, strchr(text + key.end, ';') - text };

	if (strncmp(text + key.start, "include ", strlen("include ")) != 0)
		parser_add(parser, key, parser_trim(parser, value))->commented = true;
}

/* Moves past blanks and comments. Returns the next character, or 0 at the end. */
static char peek(struct reader *reader, bool between_directives)
{
	const char *text = reader->parser->text;

	while (reader->at < reader->end) {
		if (isspace((unsigned char)text[reader->at]))
			reader->at++;
		else if (text[reader->at] != '#')
			return text[reader->at];
		else if (between_directives)
			read_comment(reader);
		else
			reader->at = parser_next_line(reader->parser, reader->at);
	}
	return '\0';
}

static void read_directive(struct reader *reader)
{
	struct parser *parser = reader->parser;
	struct range key = { reader->at, end_of_word(parser->text, reader->at, reader->end) };
	struct range value = { key.end, key.end };
	char next = '\0';

	reader->at = key.end;
	reader->hidden = 0;
	/* The test suite's marks stand for whole directives. */
	if (strncmp(parser->text + key.start, "%%", 2) == 0)
		return;
	while ((next = peek(reader, false)) && !strchr(";{}", next)) {
		if (value.start == value.end)
			value.start = reader->at;
		reader->at = value.end = end_of_word(parser->text, reader->at, reader->end);
	}
	if (next == '{')
		parser_open_section(parser, (struct range){ key.start, value.end });
	if (next != ';')
		return;

	struct entry *entry = parser_add(parser, key, value);

	if (strcmp(entry->key, "include") == 0 && parser->syntax_options->syntax == SYNTAX_NGINX)
		entry->includes = INCLUDES_FILES;
}

static void read_range(struct parser *parser, size_t start, size_t end)
{
	struct reader reader = { parser, start, end, 0 };

	parser->section = 0;
	for (char next = '\0'; (next = peek(&reader, true));) {
		if (next == '}')
			parser_close_section(parser, reader.at);
		if (strchr(";{}", next))
			reader.at++;
		else
			read_directive(&reader);
	}
}

static int parse_nginx(struct parser *parser, UNUSED struct error *err)
{
	read_range(parser, parser->start, parser->length);
	return 0;
}

static int parse_nginx_tests(struct parser *parser, UNUSED struct error *err)
{
	const char *text = parser->text, *start = text, *end = NULL;

	parser->out->sections.items[0].last_line = SIZE_MAX;
	while ((start = strstr(start, TESTS_START)) && (end = strstr(start, TESTS_END))) {
		if (parser->out->sections.items[0].last_line == SIZE_MAX)
			parser->out->sections.items[0].last_line = end + 1 - text;
		read_range(parser, start - text, end - text);
		start = end;
	}
	return 0;
}

static const char *const data_blocks[] = { "types",	  "map",	   "geo",
					   "charset_map", "split_clients", NULL };

const struct syntax_ops syntax_nginx = {
	.name = "nginx",
	.parse = parse_nginx,
	.same_key = same_key_exactly,
	DELIMITED_SYNTAX,
	.default_delimiter = " ",
	.ending = ";",
	.includes_from_first_file = true,
	.data_sections = data_blocks,
};

const struct syntax_ops syntax_nginx_tests = {
	.name = "nginx-tests",
	.parse = parse_nginx_tests,
	.same_key = same_key_exactly,
	DELIMITED_SYNTAX,
	.default_delimiter = " ",
	.ending = ";",
	.independent_files = true,
};
