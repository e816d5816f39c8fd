/*
 * Errors are values. A function that can fail returns a negative number and fills a struct error
 * where the failure happens; callers add the context, and only the command line prints it.
 */
#pragma once

#include "base/memory.h"

#include <errno.h>

struct error {
	int code; /* an errno */
	char message[2048];
	char hint[512]; /* how to fix it, or empty */
};

void error_fill(struct error *err, int code, const char *format, ...) PRINTF(3);
void error_fill_errno(struct error *err, const char *format, ...) PRINTF(2);
void error_prefix(struct error *err, const char *format, ...) PRINTF(2);
void error_advise(struct error *err, const char *format, ...) PRINTF(2);

/* Each yields -1, in a way that the compiler and the analyser can see. */
#define error_set(err, ...) (error_fill(err, EINVAL, __VA_ARGS__), -1)
#define error_code(err, code, ...) (error_fill(err, code, __VA_ARGS__), -1)
/* Appends the text of errno. */
#define error_sys(err, ...) (error_fill_errno(err, __VA_ARGS__), -1)
/* Puts "CONTEXT: " in front. */
#define error_wrap(err, ...) (error_prefix(err, __VA_ARGS__), -1)
#define error_hint(err, ...) (error_advise(err, __VA_ARGS__), -1)
