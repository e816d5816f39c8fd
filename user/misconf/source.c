#include "misconf/source.h"

#include "misconf/describe.h"
#include "model/manifest.h"

const struct trial_source_ops config_source = {
	.name = "config",
	.campaign_kind = CAMPAIGN_MISCONF,
	.describe = &config_description,
};
