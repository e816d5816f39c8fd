/* Splits a value into parts, and infers their types from their form. */
#pragma once

#include "base/vec.h"

struct parts {
	struct strings texts;
	struct strings separators; /* the text before each part; "" before the first */
};

/*
 * Splits into words. Quoted text, or a number and its unit, is one part; a port is separate from
 * its address.
 */
void value_split(const char *value, struct parts *out);
void parts_add(struct parts *parts, const char *text);
/* The whole value, with `text` in place of the part at `index`, if there is such a part. */
char *parts_join(const struct parts *parts, size_t index, const char *text);
void parts_free(struct parts *parts);

char *value_unquoted(const char *text);
/* `inner` in the quotes that `like` has. */
char *value_quoted_like(const char *like, const char *inner);
/* The length of the number that starts `text`. The rest is the unit. */
size_t value_number_length(const char *text);
/* A constraint for one part. */
const char *value_infer_type(const char *key, const char *part);
