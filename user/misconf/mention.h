/* Does a line of output name the culprit? */
#pragma once

#include "base/vec.h"

/* Each text may be empty. */
struct culprit {
	const char *key;
	const char *wrong_key; /* the key as it was misspelt */
	const char *value;     /* the piece that is wrong */
	const char *file;
	uint64_t line;
};

enum naming {
	NAMES_NOTHING,
	NAMES_LINE,
	NAMES_WORDS, /* of the key, stemmed: "listening port" for listen_port */
	NAMES_VALUE,
	NAMES_KEY,
};

/* The plainest way in which it does. The line is without its time stamp. */
enum naming naming_of(const struct culprit *culprit, const char *line);
const char *naming_name(enum naming naming);
