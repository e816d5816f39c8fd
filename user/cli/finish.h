/* How every command that fills a campaign's folder ends: the report, and the exit status. */
#pragma once

#include "cli/options.h"

struct finish_options {
	const char *known; /* or NULL */
};

extern const struct option_row finish_option_rows[];

/* Before any trial, so that a mistake in the options costs no time. */
int finish_check(const struct finish_options *finish, struct error *err);
/* Returns the exit status, or -1. */
int print_report_and_status(const struct finish_options *finish, const char *directory,
			    struct error *err);
