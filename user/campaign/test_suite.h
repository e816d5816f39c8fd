/* What changes in a campaign whose target is a test suite. */
#pragma once

#include "campaign/settings.h"

/*
 * The options to plan with, which share their lists with the settings. Whether the target is a test
 * suite is told by its command, or else by the profile, which may be NULL.
 */
struct plan_options test_suite_options(const struct campaign_settings *settings,
				       const struct profile *profile);
/* Says what the campaign of a test suite leaves untested. */
void test_suite_add_notes(const struct campaign_settings *settings, const struct profile *profile,
			  struct strings *not_covered);
