/* From a campaign's settings to its manifest, and back. */
#pragma once

#include "campaign/settings.h"
#include "store/store.h"

struct manifest manifest_of(const struct campaign_settings *settings);
/* Fails, naming what differs, unless the store in `directory` holds this campaign. */
int manifest_check(struct store *store, const char *directory,
		   const struct campaign_settings *settings, struct error *err);
/* Gives `stored` the target of the settings. Fails unless only oracles and filters differ. */
int manifest_update_filters(struct manifest *stored, const struct campaign_settings *settings,
			    struct error *err);
/* The settings for running a stored trial again. `target` is as in target_from_json. */
int manifest_restore(const struct manifest *stored, struct target *target,
		     struct campaign_settings *out, struct error *err);
/* Whether the executable differs from the one that the manifest has the hash of. */
bool manifest_program_changed(const struct manifest *stored, const struct target *target);
/* The file that the target starts, as a new string. NULL if it is missing or inside an image. */
char *manifest_program_path(const struct target *target);
