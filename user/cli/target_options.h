/* The options that say what to run in the sandbox, and within which limits. */
#pragma once

#include "campaign/campaign.h"
#include "cli/options.h"
#include "target/source.h"

struct target_options {
	struct target_source source; /* its argv takes the command's operands */
	struct target target;
	struct campaign_settings campaign;
};

extern const struct option_row target_option_rows[];

struct target_options target_options_default(void);
/* Loads the target, once the command line is read. */
int target_options_finish(const struct command *command, struct target_options *options,
			  struct error *err);
void target_options_free(struct target_options *options);

/* What to return for a failure of campaign.h: -1, or the status of the signal that ended it. */
int status_of_failure(const struct error *err, const char *advice);
