/* Runs a campaign, or its first part alone. */
#pragma once

#include "campaign/settings.h"

/* If a signal ends the work, each of these fails with minus that signal as its error code. */

/* Runs what is left of the campaign. It empties the errorload. */
int campaign_run(const struct campaign_settings *settings, struct error *err);
/* Makes one golden run of each workload. Needs no directory. */
int campaign_self_check(const struct campaign_settings *settings, struct error *err);
/* The target's profile, with symbolized stacks. Needs no directory. */
int campaign_profile(const struct campaign_settings *settings, struct profile *out,
		     struct error *err);
