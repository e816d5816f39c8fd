/* Users' patterns: PCRE2, on bytes, with "." matching line ends too. */
#pragma once

#include "base/error.h"

enum pattern_result {
	PATTERN_NO,
	PATTERN_SO_FAR, /* more bytes could make it match */
	PATTERN_YES,
};

int pattern_check(const char *pattern, struct error *err);
/* Whether the bytes start with a match. If so, `length` becomes the match's. */
enum pattern_result pattern_match_start(const char *pattern, const char *bytes, size_t *length);
bool pattern_occurs(const char *pattern, const char *bytes, size_t length);
/* As pattern_occurs, in a NUL-terminated string. */
bool string_matches(const char *string, const char *pattern);
