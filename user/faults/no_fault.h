/* Why the plan has no fault for a site. */
#pragma once

#include "trial/source.h"

/* As trial_source_ops.explain_no_fault. */
char *call_explain_no_fault(const char *site_json, const struct plan_options *options);
