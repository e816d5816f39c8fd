/* One plan, worked through in several folders. */
#pragma once

#include "campaign/campaign.h"
#include "store/queries.h"

#define MAX_SHARDS 10000

/* "I/N" */
int shard_parse(const char *text, struct shard *out, struct error *err);
/* The shard that a store holds; its count is 0 if that is the whole campaign. */
int shard_of(struct store *store, struct shard *out, struct error *err);
/* Fails unless the store holds the shard that the settings ask for, or none if they ask for none.
 */
int shard_check(struct store *store, const struct campaign_settings *settings, struct error *err);
/* Notes the shard in a plan that is being stored. */
int shard_mark(struct store *store, const struct campaign_settings *settings, struct error *err);

/*
 * Gives a store that has no plan the one of --plan-from, or of a fellow shard in the folder beside
 * it. If there is none, the caller makes it, and fellow shards wait until shard_unlock(turn).
 */
int shard_copy_plan(struct store *store, const struct campaign_settings *settings, int *turn,
		    struct error *err);
void shard_unlock(int *turn);
