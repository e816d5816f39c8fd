/* Users' patterns: PCRE2, on bytes, with "." matching line ends too. */
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "base/vec.h"

enum pattern_result {
	PATTERN_NO,
	PATTERN_SO_FAR, /* a partial match: more bytes could complete it */
	PATTERN_YES,
};

int pattern_check(const char *pattern, struct error *err);
/* Whether the bytes start with a match. If so, `length` is set to the length of the match. */
enum pattern_result pattern_match_start(const char *pattern, const char *bytes, size_t *length);
bool pattern_occurs(const char *pattern, const char *bytes, size_t length);
/* As pattern_occurs, in a NUL-terminated string. */
bool string_matches(const char *string, const char *pattern);
/* Adds the names of the groups of a valid pattern. */
void pattern_group_names(const char *pattern, struct strings *out);
/* Appends what the named group holds in the first match. False if it took no part in one. */
bool pattern_group(const char *pattern, const char *bytes, size_t length, const char *name,
		   struct text *out);
