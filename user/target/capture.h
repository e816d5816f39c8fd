/* The values that a step takes from its reply. */
#pragma once

#include "base/json_read.h"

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
