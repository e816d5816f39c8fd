/* A source of trials. */
#pragma once

#include "trial/description.h"

struct trial_source_ops {
	const char *name;	   /* trial_result.source */
	const char *campaign_kind; /* manifest_kind() */
	const struct trial_description_ops *describe;
};
