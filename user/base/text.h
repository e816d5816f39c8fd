/* A growable byte buffer, always NUL-terminated. A zeroed buffer is empty. */
#pragma once

#include "base/memory.h"

struct text {
	char *bytes;
	size_t length, capacity;
};

void text_append(struct text *text, const void *bytes, size_t length);
void text_add(struct text *text, const char *string);
void text_format(struct text *text, const char *format, ...) PRINTF(2);
/* Drops the first `length` bytes. */
void text_consume(struct text *text, size_t length);
/* Never NULL, unlike `bytes`. */
const char *text_string(const struct text *text);
/* Returns the string, which the caller then owns, and leaves the buffer empty. */
char *text_take(struct text *text) __attribute__((returns_nonnull));
void text_free(struct text *text);

/* What follows `prefix` in `string`, or NULL if it starts otherwise. */
const char *after_prefix(const char *string, const char *prefix);
bool has_suffix(const char *string, const char *suffix);
/* "" for one, "s" for any other number. */
const char *plural(uint64_t count);
