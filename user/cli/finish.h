/* The end of every command that runs a campaign: the report and the exit status. */
#pragma once

#include "cli/options.h"

struct finish_options {
	const char *known; /* or NULL */
};

extern const struct option_row finish_option_rows[];

/* Call this before any trial, so that a mistake in the options costs no time. */
int finish_check(const struct finish_options *finish, struct error *err);
/*
 * Returns the exit status, or -1. Without a new finding, a trial that could not be run gives -1,
 * and so does a campaign that tested nothing, with ENODATA.
 */
int print_report_and_status(const struct finish_options *finish, const char *directory,
			    struct error *err);
