/* Tells of findings while a long campaign runs, so that nobody need wait for its report. */
#pragma once

#include "base/progress.h"
#include "campaign/settings.h"
#include "model/trial_result.h"
#include "trial/source.h"

/* A zeroed one is empty. */
struct suspects {
	uint64_t trials; /* with a finding's verdict, since the command began */
	struct strings keys;
	struct strings lines; /* one for each finding, up to a limit */
	size_t printed;
};

void suspects_add(struct suspects *suspects, const struct trial_source_ops *source,
		  const char *target_name, const struct trial_result *result);
/* Prints the new lines, unless the trials have only just begun. */
void suspects_print(struct suspects *suspects, const struct campaign_settings *settings,
		    struct progress *progress);
void suspects_free(struct suspects *suspects);
