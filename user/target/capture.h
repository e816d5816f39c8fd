/* The values that a step takes from its reply, and the check that each use has such a source. */
#pragma once

#include "base/json_read.h"

struct target;

struct capture {
	char *name;
	enum {
		CAPTURE_GROUP, /* of `expect`, with the same name */
		CAPTURE_POINTER,
		CAPTURE_HEADER,
	} kind;
	const char *source; /* the JSON pointer or the header's name, in the target's document */
};

struct captures {
	VEC(struct capture) list;
};

/* Reads a step's "capture", and adds the named groups of `expect`, which may be NULL. */
int captures_read(struct json_cursor cursor, const char *expect, bool is_http, struct captures *out,
		  struct error *err);
void captures_free(struct captures *captures);
/* Fails if a step uses a value that no step before it captures. */
int captures_check(const struct target *target, struct error *err);
