/* What the parsers of the syntaxes share. */
#pragma once

#include "misconf/parsed_config.h"

#define BLANKS " \t\r"

struct parser {
	const struct syntax_options *syntax_options;
	const char *text;     /* ends with its only NUL */
	size_t start, length; /* `start` is past the byte-order mark */
	struct parsed_config *out;
	size_t section; /* the one that is open */
};

struct entry *parser_add(struct parser *parser, struct range key, struct range value);
void parser_open_section(struct parser *parser, struct range name);
/* `at` is where the mark that closes it stands. */
void parser_close_section(struct parser *parser, size_t at);
struct range parser_trim(const struct parser *parser, struct range range);
/* Where the line after the one that holds `at` starts. */
size_t parser_next_line(const struct parser *parser, size_t at);
/* Whether a comment that parses as an option is one, and not prose. `plainly`: its layout says so.
 */
bool parser_is_default(const char *key, const char *value, bool plainly);
