/* The result of parsing one configuration file: where its options and sections are. */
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
	const char *delimiter; /* for new lines; parsing ignores the blanks around it */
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
	bool commented;	 /* a commented-out default */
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

void parsed_config_free(struct parsed_config *parsed);
