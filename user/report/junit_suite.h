/* One test suite of a JUnit file. */
#pragma once

#include "base/map.h"

#include <stdio.h>

#define JUNIT_START "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"sysfault\">\n"
#define JUNIT_END "</testsuites>\n"

/* The counts come before the cases, so the cases are written to memory first. */
struct junit_suite {
	FILE *out;
	char *cases;
	size_t length;
	const char *class;
	struct map uses; /* from the hash of a group and a name to the number of such cases */
	size_t tests, failures, errors, skipped;
};

/* The suite must stay where it is until junit_suite_write, which frees it. */
void junit_suite_open(struct junit_suite *suite, const char *class);
void junit_suite_write(struct junit_suite *suite, const char *name, FILE *out);

void junit_open_case(struct junit_suite *suite, const char *group, const char *name);
/* Each of these ends the case. `skipped` is the reason for skipping it, or NULL if it passed. */
void junit_close_case(struct junit_suite *suite, const char *skipped);
void junit_fail(struct junit_suite *suite, const char *type, const char *message,
		const char *details);
void junit_error(struct junit_suite *suite, const char *message);
