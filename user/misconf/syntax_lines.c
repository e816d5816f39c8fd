/* The syntaxes with one option a line: plain lines, INI, Java properties and Apache's. */
#include "misconf/parser.h"
#include "misconf/syntax_ops.h"

#include <ctype.h>

struct reader {
	struct parser *parser;
	enum syntax syntax;
	char *mark;    /* the delimiter without its blanks */
	size_t hidden; /* how many sections that are commented out are open */
};

static bool is_comment_mark(const struct reader *reader, char c)
{
	return c == '#' || (c == ';' && reader->syntax != SYNTAX_PROPERTIES) ||
	       (c == '!' && reader->syntax == SYNTAX_PROPERTIES);
}

/* Where the line ends, with those that a backslash joins to it. */
static size_t end_of_line(const struct reader *reader, size_t at, bool joins)
{
	const char *text = reader->parser->text;

	for (;;) {
		size_t end = strchrnul(text + at, '\n') - text, slashes = 0;
		size_t last = end - (end > at && text[end - 1] == '\r');

		while (last - slashes > at && text[last - slashes - 1] == '\\')
			slashes++;
		if (!joins || slashes % 2 == 0 || !text[end])
			return end;
		at = end + 1;
	}
}

static struct range without_comment(const struct reader *reader, struct range line)
{
	const char *text = reader->parser->text;
	char quote = 0;

	if (reader->syntax == SYNTAX_PROPERTIES || reader->syntax == SYNTAX_APACHE)
		return line;
	for (size_t at = line.start + 1; at < line.end; at++) {
		if (text[at] == '\\')
			at++;
		else if (quote && text[at] == quote)
			quote = 0;
		else if (!quote && strchr("\"'", text[at]) && !isalnum((unsigned char)text[at - 1]))
			quote = text[at];
		else if (!quote && strchr(BLANKS, text[at - 1]) &&
			 (text[at] == '#' || (text[at] == ';' && reader->syntax == SYNTAX_INI)))
			return parser_trim(reader->parser, (struct range){ line.start, at });
	}
	return line;
}

/* Returns whether a delimiter other than a blank stands between them. */
static bool split_property(const char *text, struct range line, size_t *key_end, size_t *value)
{
	size_t at = line.start;

	while (at < line.end && !strchr(BLANKS "=:", text[at]))
		at += text[at] == '\\' && at + 1 < line.end ? 2 : 1;
	*key_end = at;
	while (at < line.end && strchr(BLANKS, text[at]))
		at++;
	*value = at + (at < line.end && strchr("=:", text[at]));
	return *value > at;
}

static bool split_line(const struct reader *reader, struct range line, size_t *key_end,
		       size_t *value)
{
	const char *text = reader->parser->text;
	size_t length = strlen(reader->mark);

	if (reader->syntax == SYNTAX_PROPERTIES)
		return split_property(text, line, key_end, value);
	for (size_t at = line.start; length && at + length <= line.end && !strchr("\"'", text[at]);
	     at++) {
		if (strncmp(text + at, reader->mark, length) == 0) {
			*key_end = at;
			*value = at + length;
			return true;
		}
	}
	for (*key_end = line.start; *key_end < line.end && !strchr(BLANKS, text[*key_end]);)
		++*key_end;
	*value = *key_end;
	return false;
}

static void mark_include(const struct reader *reader, struct entry *entry)
{
	static const char *const files[] = { "include", "!include", "include_if_exists",
					     "IncludeOptional" };

	if (reader->syntax == SYNTAX_PROPERTIES)
		return;
	for (size_t i = 0; i < COUNT_OF(files); i++)
		if (strcasecmp(entry->key, files[i]) == 0)
			entry->includes = INCLUDES_FILES;
	if (strcasecmp(entry->key, "include_dir") == 0 || strcmp(entry->key, "!includedir") == 0)
		entry->includes = INCLUDES_DIR;
}

/* Prose has a blank after the comment mark, and legends have several. A colon says nothing. */
static bool looks_set(const struct reader *reader, const struct entry *entry, bool marked)
{
	const char *key = reader->parser->text + entry->key_bytes.start;
	const char *between = reader->parser->text + entry->key_bytes.end;

	if (between[strspn(between, BLANKS)] == ':')
		return is_comment_mark(reader, key[-1]) && islower((unsigned char)*key);
	if (is_comment_mark(reader, key[-1]))
		return marked || *entry->value;
	return marked && is_comment_mark(reader, key[-2]);
}

static void read_option(struct reader *reader, struct range line, bool commented)
{
	struct parser *parser = reader->parser;
	size_t key_end = 0, value_start = 0, ending = strlen(parser->syntax_options->ending);
	bool marked = split_line(reader, line, &key_end, &value_start);
	struct range key = parser_trim(parser, (struct range){ line.start, key_end });
	struct range value = parser_trim(parser, (struct range){ value_start, line.end });

	if (key.start == key.end || (commented && !marked && *reader->mark))
		return;
	if (value.end - value.start >= ending &&
	    strncmp(parser->text + value.end - ending, parser->syntax_options->ending, ending) == 0)
		value.end -= ending;

	struct entry *entry = parser_add(parser, key, value);

	entry->commented = commented;
	mark_include(reader, entry);
	if (commented &&
	    (entry->includes ||
	     !parser_is_default(entry->key, entry->value, looks_set(reader, entry, marked)))) {
		free(entry->key);
		free(entry->value);
		parser->out->entries.count--;
	}
}

static bool read_ini_header(struct reader *reader, struct range line, bool commented)
{
	struct parser *parser = reader->parser;

	if (parser->text[line.start] != '[' || parser->text[line.end - 1] != ']')
		return false;
	reader->hidden = commented;
	if (commented)
		return true;
	if (!parser->section)
		parser->out->sections.items[0].last_line = line.start;
	parser_close_section(parser, line.start);
	parser_open_section(parser, (struct range){ line.start + 1, line.end - 1 });
	return true;
}

static bool read_apache_tag(struct reader *reader, struct range line, bool commented)
{
	struct parser *parser = reader->parser;
	bool closes = parser->text[line.start + 1] == '/';

	if (parser->text[line.start] != '<' || parser->text[line.end - 1] != '>')
		return false;
	if (commented)
		reader->hidden =
			closes ? reader->hidden - (reader->hidden > 0) : reader->hidden + 1;
	else if (closes)
		parser_close_section(parser, line.start);
	else
		parser_open_section(parser, (struct range){ line.start + 1, line.end - 1 });
	return true;
}

static void read_line(struct reader *reader, struct range line, bool commented)
{
	line = without_comment(reader, parser_trim(reader->parser, line));
	if (!commented)
		reader->hidden = 0;
	if (line.start == line.end ||
	    (reader->syntax == SYNTAX_INI && read_ini_header(reader, line, commented)) ||
	    (reader->syntax == SYNTAX_APACHE && read_apache_tag(reader, line, commented)))
		return;
	if (!reader->hidden)
		read_option(reader, line, commented);
}

static int parse_lines(struct parser *parser, UNUSED struct error *err)
{
	const char *delimiter = parser->syntax_options->delimiter;
	size_t skipped = strspn(delimiter, BLANKS), length = strlen(delimiter + skipped);

	while (length && strchr(BLANKS, delimiter[skipped + length - 1]))
		length--;

	AUTO_FREE char *mark = xstrndup(delimiter + skipped, length);
	struct reader reader = { parser, parser->syntax_options->syntax, mark, 0 };

	for (size_t at = parser->start; at < parser->length;) {
		at += strspn(parser->text + at, BLANKS "\n\f\v");
		if (at == parser->length)
			break;

		bool commented = is_comment_mark(&reader, parser->text[at]);
		size_t end = end_of_line(&reader, at, !commented && reader.syntax != SYNTAX_INI);

		read_line(&reader, (struct range){ at + commented, end }, commented);
		at = end;
	}
	return 0;
}

static bool same_key_in_any_case(const char *a, const char *b)
{
	return strcasecmp(a, b) == 0;
}

static bool same_ini_key(const char *a, const char *b)
{
	for (; *a && *b; a++, b++)
		if (tolower((unsigned char)*a) != tolower((unsigned char)*b) &&
		    !(strchr("-_", *a) && strchr("-_", *b)))
			return false;
	return *a == *b;
}

const struct syntax_ops syntax_lines = {
	.name = "lines",
	.parse = parse_lines,
	.same_key = same_key_in_any_case,
	DELIMITED_SYNTAX,
	.default_delimiter = " ",
	.detects_delimiter = true,
	.checks_delimiter = true,
};

const struct syntax_ops syntax_ini = {
	.name = "ini",
	.parse = parse_lines,
	.same_key = same_ini_key,
	DELIMITED_SYNTAX,
	.default_delimiter = "=",
	.detects_delimiter = true,
	.checks_delimiter = true,
	.has_section_headers = true,
	.include_dir_pattern = "/*.cnf",
};

const struct syntax_ops syntax_properties = {
	.name = "properties",
	.parse = parse_lines,
	.same_key = same_key_exactly,
	DELIMITED_SYNTAX,
	.default_delimiter = "=",
};

const struct syntax_ops syntax_apache = {
	.name = "apache",
	.parse = parse_lines,
	.same_key = same_key_in_any_case,
	DELIMITED_SYNTAX,
	.default_delimiter = " ",
	.checks_delimiter = true,
};
