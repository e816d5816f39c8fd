/* Confirms the highest-ranked trial of each finding. */
#pragma once

#include "campaign/resources.h"
#include "campaign/results.h"

/* If a failure does not recur, its trial loses that verdict, and the finding's next trial is tried.
 */
int confirm_findings(const struct campaign_settings *settings, struct pool *pool,
		     const struct results *results, struct error *err);
