/* One plan, worked through in several directories. */
#pragma once

#include "campaign/resources.h"
#include "store/store.h"

#define MAX_SHARDS 10000

/* "I/N" */
int shard_parse(const char *text, struct shard *out, struct error *err);

/* The shard that a store holds. Its count is 0 if the store holds the whole campaign. */
int shard_of(struct store *store, struct shard *out, struct error *err);
/* Fails unless the store holds the shard that the settings ask for, or none if they ask for none.
 */
int shard_check(struct store *store, const struct campaign_settings *settings, struct error *err);
/* Notes the shard in a plan that is being stored. */
int shard_mark(struct store *store, const struct campaign_settings *settings, struct error *err);

/*
 * Gives a store that has no plan the plan of --plan-from, or of a shard in a sibling directory. If
 * there is none, the caller creates it, and the other shards wait until shard_unlock(lock_fd).
 */
int shard_copy_plan(struct store *store, const struct campaign_settings *settings,
		    struct campaign_resources *resources, int *lock_fd, struct error *err);
void shard_unlock(int *lock_fd);
