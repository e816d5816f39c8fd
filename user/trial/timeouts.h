/* The timeouts of golden runs and of trials. docs/campaigns.md gives the formulas. */
#pragma once

#include "trial/source.h"

/* `slowed` is for a run in which every call is recorded. */
struct timeouts golden_timeouts(const struct run_env *env, const struct trial_policy *policy,
				bool slowed);
/* `extended` is for confirming and replaying. */
struct timeouts trial_timeouts(const struct run_env *env, const struct trial_policy *policy,
			       const struct golden_runs *golden, bool extended);
