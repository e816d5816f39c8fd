/*
 * The placeholders in a step's texts: {i}, {port} and {captured:NAME}. A captured value comes from
 * the program under test, so it is escaped for the place where it goes, and is never expanded.
 */
#pragma once

#include "base/text.h"
#include "base/vec.h"

enum template_syntax {
	TEMPLATE_BYTES,
	TEMPLATE_ARGUMENT, /* of a program */
	TEMPLATE_SHELL,
	TEMPLATE_PATTERN,
	TEMPLATE_PATH, /* of a URL, with its query */
	TEMPLATE_FORM,
	TEMPLATE_HEADER,
	TEMPLATE_JSON,
};

struct binding {
	const char *name;
	const struct text *value;
};

struct bindings {
	uint64_t number;
	uint64_t port; /* only commands have {port} */
	VEC(struct binding) captured;
};

/* A {captured:NAME} that has no binding stays as it is. The result may hold NULs only as bytes. */
void template_expand(const char *template, enum template_syntax syntax,
		     const struct bindings *bindings, struct text *out);
char *template_string(const char *template, enum template_syntax syntax,
		      const struct bindings *bindings);
/* The text with 1 for each placeholder, to check its syntax. */
char *template_sample(const char *template);
/* Adds each NAME that `names` lacks. `template` may be NULL. */
void template_add_names(const char *template, struct strings *names);
bool template_is_name(const char *name);
/* Appends the bytes, with %XX for all but letters, digits and those of `kept`. */
void percent_encode(struct text *out, const char *bytes, size_t length, const char *kept);
