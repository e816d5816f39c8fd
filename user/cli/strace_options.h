/* strace's options, which `run` and `attach` take so that a line from a script runs as it is. */
#pragma once

#include "cli/options.h"

/* Such as -y, -yy or --decode-fds=path. */
struct level_option {
	unsigned count;
	const char *value;
};

/* As they were typed. */
struct strace_options {
	const char *output, *column, *string_limit;
	const char *trace, *signal, *status, *raw;
	struct level_option follow, quiet, fds, hex, times, relative, durations;
	bool append, separately, unabridged, numbers;
};

extern const struct option_row strace_option_rows[]; /* fills a struct strace_options */
extern const char strace_help[];

/* For -e. Returns 1 if it took the expression, and 0 if that is not about strace's log. */
int strace_options_take(struct strace_options *options, const char *expression, struct error *err);
