/*
 * Finds the options in the bytes of one configuration file. The parsers only locate: they pass
 * over what they do not know, and nothing is ever written back from their results.
 */
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "base/vec.h"

enum syntax {
	SYNTAX_LINES,
	SYNTAX_INI,
	SYNTAX_PROPERTIES,
	SYNTAX_APACHE,
	SYNTAX_NGINX,
	SYNTAX_NGINX_TESTS, /* the configurations inside a Perl file of nginx's test suite */
	SYNTAX_XML,
	SYNTAX_AUGEAS,
};

struct syntax_options {
	enum syntax syntax;
	const char *delimiter; /* as a new line has it; blanks around it are free when reading */
	const char *ending;    /* after each value; may be empty */
	const char *lens;
};

struct range {
	size_t start, end;
};

struct entry {
	char *key, *value; /* as the program sees them, but with their quotes */
	struct range key_bytes, value_bytes;
	size_t next_line; /* where a line that is to follow it goes */
	size_t line;	  /* from 1 */
	size_t section;
	bool commented;	 /* a default that is only shown */
	bool no_element; /* XML: `value_bytes` are to be replaced by a whole <value> */
	enum {
		INCLUDES_NOTHING,
		INCLUDES_FILES, /* the value is a name or a pattern */
		INCLUDES_DIR,
	} includes;
};

/* The first section of a file is its top level. */
struct section {
	char *name; /* "mysqld", "server", "Directory /srv" */
	size_t parent;
	size_t last_line; /* where a new last option goes; SIZE_MAX if none can be added */
};

struct parsed_config {
	VEC(struct entry) entries;
	VEC(struct section) sections;
};

/* `out` starts zeroed, and needs parsed_config_free even after a failure. `bytes` needs no NUL. */
int syntax_parse(const struct syntax_options *syntax_options, const char *bytes, size_t length,
		 struct parsed_config *out, struct error *err);
void parsed_config_free(struct parsed_config *parsed);

int syntax_named(const char *name, enum syntax *out, struct error *err);
/* From the file's name and looks. */
enum syntax syntax_guess(const char *path, const char *text);
const char *syntax_default_delimiter(enum syntax syntax, const char *text);
/* The one that the file has, if the dialect's does not fit its options; or NULL. */
const char *syntax_detect_mismatch(const struct syntax_options *syntax_options, const char *text,
				   const struct parsed_config *parsed);
bool syntax_same_key(enum syntax syntax, const char *a, const char *b);
