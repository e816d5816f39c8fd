/* Does a line of output name the culprit? */
#pragma once

#include "base/vec.h"

/* Each text may be empty. */
struct mention_keys {
	const char *key;
	const char *wrong_key; /* the key as it was misspelt */
	const char *value;     /* the piece that is wrong */
	const char *file;
	uint64_t line;
};

enum mention {
	MENTION_NONE,
	MENTION_LINE,
	MENTION_WORDS, /* of the key, stemmed: "listening port" for listen_port */
	MENTION_VALUE,
	MENTION_KEY,
};

/* The plainest way in which it does. The line is without its time stamp. */
enum mention mention_of(const struct mention_keys *keys, const char *line);
const char *mention_name(enum mention mention);
