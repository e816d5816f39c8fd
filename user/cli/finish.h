/* How every command that fills a campaign's folder ends: the report, and the exit status. */
#pragma once

#include "cli/options.h"

struct conclusion {
	const char *known; /* or NULL */
};

extern const struct option_row conclusion_option_rows[];

/* Before any trial, so that a mistake in the options costs no time. */
int conclusion_check(const struct conclusion *conclusion, struct error *err);
/* Returns the exit status, or -1. */
int conclusion_reach(const struct conclusion *conclusion, const char *folder, struct error *err);
