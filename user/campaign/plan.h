/* Creates a campaign's initial plan, and stores it whole or not at all. */
#pragma once

#include "campaign/resources.h"
#include "store/store.h"

/* Makes the initial runs, asks each source for its trials, and loads the engine for them. */
int plan_create(const struct campaign_settings *settings, struct campaign_resources *resources,
		struct store *store, struct error *err);
/* For a stored plan: reads its needs, and sets the environment's `profile_ns`. */
int plan_restore_needs(struct store *store, struct run_env *env, struct plan_needs *out,
		       struct error *err);
