/* The matches of one of sysfault's own patterns in a text. "^" and "$" match at each line. */
#pragma once

#include "base/memory.h"

#define MAX_GROUPS 8

struct matches {
	/* Of the current match. A group that took no part in it is NULL. */
	char *groups[MAX_GROUPS];
	const char *start, *end;

	const char *text;
	size_t length;
	void *code, *data;
};

/* The text must outlast the result. There is no current match until matches_next. */
struct matches matches_of(const char *pattern, const char *text);
bool matches_next(struct matches *matches);
void matches_free(struct matches *matches);

/* The first group of the first match, as a new string; or NULL. */
char *first_capture(const char *pattern, const char *text);
