#include "faults/source.h"

#include "faults/describe.h"
#include "model/manifest.h"

const struct trial_source_ops call_source = {
	.name = "call",
	.campaign_kind = CAMPAIGN_SYSCALLS,
	.describe = &call_description,
};
