/*
 * Finds the options in the bytes of one configuration file. The parsers only locate options: they
 * skip what they do not know, and no file is ever regenerated from their results.
 */
#pragma once

#include "misconf/syntax_ops.h"

/* `out` starts zeroed, and needs parsed_config_free even after a failure. `bytes` needs no NUL. */
int syntax_parse(const struct syntax_options *syntax_options, const char *bytes, size_t length,
		 struct parsed_config *out, struct error *err);

const struct syntax_ops *syntax_ops(enum syntax syntax);
int syntax_named(const char *name, enum syntax *out, struct error *err);
/* Guesses from the file's name and content. */
enum syntax syntax_guess(const char *path, const char *text);
const char *syntax_default_delimiter(enum syntax syntax, const char *text);
/* The file's actual delimiter, if the configured one does not fit its options; or NULL. */
const char *syntax_detect_mismatch(const struct syntax_options *syntax_options, const char *text,
				   const struct parsed_config *parsed);
bool syntax_same_key(enum syntax syntax, const char *a, const char *b);
