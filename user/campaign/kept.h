/* The directory of a campaign that holds the files of --keep. */
#pragma once

#include "campaign/resources.h"

/* Fails if the name is taken by a file or directory of the user's. */
int kept_check(const struct campaign_settings *settings, struct error *err);
/* Makes it, if the target keeps files, and tells the environment. Call it before the workers start.
 */
int kept_open(const struct campaign_settings *settings, struct campaign_resources *resources,
	      struct error *err);
/* Keeps the files of one golden run of each workload, unless that was done before. */
int kept_add_golden(const struct campaign_settings *settings, struct campaign_resources *resources,
		    struct error *err);
/* Adds the files of a shard to the directory that it is merged into. */
int kept_merge(const char *directory, const char *shard, struct error *err);
