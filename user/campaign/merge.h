/* Joins the folders of a plan's shards into one campaign. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

/*
 * `folder` is new, or holds the same plan. `gaps` gets a sentence on the shards that are missing,
 * and one on those that are unfinished; what the others found is joined all the same.
 */
int campaign_merge(const char *directory, const struct strings *shards, struct strings *gaps,
		   struct error *err);
