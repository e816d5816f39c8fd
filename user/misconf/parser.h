/* Helpers that the parsers of all syntaxes share. */
#pragma once

#include "misconf/parsed_config.h"

#define BLANKS " \t\r"

struct parser {
	const struct syntax_options *syntax_options;
	const char *text;     /* ends with its only NUL */
	size_t start, length; /* `start` is past the byte-order mark */
	struct parsed_config *out;
	size_t section; /* the open section */
};

struct entry *parser_add(struct parser *parser, struct range key, struct range value);
void parser_open_section(struct parser *parser, struct range name);
/* `at` is the offset of the mark that closes the section. */
void parser_close_section(struct parser *parser, size_t at);
struct range parser_trim(const struct parser *parser, struct range range);
/* Where the line after the one that holds `at` starts. */
size_t parser_next_line(const struct parser *parser, size_t at);
/*
 * Whether a comment that parses as an option is one, and not prose. `plainly` means that its layout
 * already looks like an option's.
 */
bool parser_is_default(const char *key, const char *value, bool plainly);
