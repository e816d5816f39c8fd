/* Merges the directories of a plan's shards into one campaign. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

/*
 * `directory` is new, or holds the same plan. `warnings` gets a sentence on the shards that are
 * missing, and one on those that are unfinished. What the others found is merged all the same.
 */
int campaign_merge(const char *directory, const struct strings *shards, struct strings *warnings,
		   struct error *err);
