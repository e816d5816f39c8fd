/* What differs between configuration syntaxes. Each syntax_*.c defines the tables of its own. */
#pragma once

#include "misconf/parsed_config.h"

struct parser;

/* An option as it is to be written. The strings are not quoted yet. */
struct setting_text {
	const char *key, *delimiter, *value, *ending;
	bool key_changed;
};

struct syntax_ops {
	const char *name; /* as --syntax takes it */

	int (*parse)(struct parser *parser, struct error *err);
	bool (*same_key)(const char *a, const char *b);
	/* The text that inserts the option, quoted as the syntax requires. */
	char *(*format)(const struct setting_text *setting);
	/* Sets `cut` to the bytes of `entry` that change, and returns their replacement. */
	char *(*replace)(const struct entry *entry, const struct setting_text *setting,
			 struct range *cut);

	bool has_keys; /* a key is text in the file, so it can be mutated */
	/*
	 * A delimiter separates key and value, and errors point at the key's line, not the value's.
	 */
	bool has_delimiter;
	const char *default_delimiter;
	bool detects_delimiter; /* the file's most common delimiter overrides the default */
	bool checks_delimiter;	/* see syntax_detect_mismatch */
	const char *ending;	/* overrides the target's; or NULL */

	/* "[name]": they do not nest, and a missing one can be appended. */
	bool has_section_headers;
	bool independent_files;	       /* each file is a whole configuration, and gets the edit */
	bool includes_from_first_file; /* a relative include starts at the first file's directory */
	const char
		*include_dir_pattern; /* the files that an included directory stands for; or NULL */
	const char *const *data_sections; /* whose lines are data, not options; ends with NULL */
};

extern const struct syntax_ops syntax_lines, syntax_ini, syntax_properties, syntax_apache;
extern const struct syntax_ops syntax_nginx, syntax_nginx_tests;
extern const struct syntax_ops syntax_xml;
extern const struct syntax_ops syntax_augeas;

/* Operations that several syntaxes share. */
bool same_key_exactly(const char *a, const char *b);
char *format_delimited(const struct setting_text *setting);
char *replace_delimited(const struct entry *entry, const struct setting_text *setting,
			struct range *cut);

#define DELIMITED_SYNTAX                                                                           \
	.format = format_delimited, .replace = replace_delimited, .has_keys = true,                \
	.has_delimiter = true
