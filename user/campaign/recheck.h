/* Tries a campaign's findings on the program as it is now. The directory does not change. */
#pragma once

#include "campaign/settings.h"
#include "model/recheck.h"

/*
 * `given` has the directory, the workers and the log. Each of the `names` is as result_named takes
 * it; without any, all findings are wanted. `out` starts zeroed, and needs freeing even after a
 * failure. `image`, if not NULL, takes the place of the campaign's.
 */
int campaign_recheck(const struct campaign_settings *given, const char *image,
		     const struct strings *names, struct recheck *out, struct error *err);
