/* The parts of a value, and what their looks say of their types. */
#pragma once

#include "base/vec.h"

struct parts {
	struct strings texts;
	struct strings separators; /* what stands before each; "" before the first */
};

/* Into words. Quotes hold words together, as does a unit; a port is apart from its address. */
void value_split(const char *value, struct parts *out);
void parts_add(struct parts *parts, const char *text);
/* The whole value, with `text` in place of the part at `index`, if there is such a part. */
char *parts_join(const struct parts *parts, size_t index, const char *text);
void parts_free(struct parts *parts);

char *value_unquoted(const char *text);
/* `inner` in the quotes that `like` has. */
char *value_quoted_like(const char *like, const char *inner);
/* How many bytes the number at its start has; what follows is its unit. */
size_t value_number_length(const char *text);
/* A constraint for one part. */
const char *value_infer_type(const char *key, const char *part);
