/* Finds whether a line of output mentions the mutated option. */
#pragma once

#include "base/vec.h"

/* Each string may be empty. */
struct mention_keys {
	const char *key;
	const char *wrong_key; /* the key as it was misspelt */
	const char *value;     /* the part of the value that is wrong */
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

/* The most direct kind of mention in `line`, whose time stamp has been removed. */
enum mention mention_of(const struct mention_keys *keys, const char *line);
const char *mention_name(enum mention mention);
