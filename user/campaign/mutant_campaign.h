/* What only configuration campaigns have. Their settings have `mutants`. */
#pragma once

#include "campaign/resources.h"
#include "store/store.h"

/* Runs the target once with no mutant. `golden`, which may be NULL, gets what it printed. */
int mutants_self_check(struct campaign_resources *resources, struct json_object **golden,
		       struct error *err);
/* The options as sites, and a job for each mutant, the most promising first. */
int mutants_store(struct json_object *plan, struct store *store, struct error *err);
/* Judges the stored trials of the folder by the target's present oracles and filters. */
int mutants_rejudge(const struct campaign_settings *settings, struct error *err);
