/* What makes two campaigns the same one, as it is stored under the setting "campaign". */
#pragma once

#include "campaign/campaign.h"

struct json_object *manifest_of(const struct campaign_settings *settings);
/* Fails, naming what differs, unless the folder's campaign is this one. */
int manifest_check(struct json_object *stored, const struct campaign_settings *settings,
		   struct error *err);
/* Gives `stored` the target of the settings, if only its oracles and filters differ. */
int manifest_adopt_judging(struct json_object *stored, const struct campaign_settings *settings,
			   struct error *err);
/* What running a stored trial again needs. `target` as in target_from_json. */
int manifest_restore(struct json_object *stored, struct target *target,
		     struct campaign_settings *out, struct error *err);
