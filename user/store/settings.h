/* The single values that a campaign stores, each under a key. */
#pragma once

#include "model/manifest.h"

#define SETTING_MANIFEST "campaign"
#define SETTING_ORIGIN "origin"
#define SETTING_PLAN "plan"
#define SETTING_NEEDS "needs"	/* what the plan asks of the engine */
#define SETTING_GOLDEN "golden" /* what a source saved of a golden run */
#define SETTING_INPUTS "inputs" /* the files that the golden runs used */
/* What the plan leaves out. A campaign from before data was judged lacks this setting. */
#define SETTING_NOT_COVERED "not_covered"
#define SETTING_TEST_SUITE "test_suite" /* present if the target is one */
#define SETTING_UNDRAWN "undrawn"	/* how many trials of each subject --sample did not draw */
/* These two belong to one directory, and are not copied with its plan. */
#define SETTING_SHARD "shard"
#define SETTING_BUDGET "budget" /* present once a budget has run out */

struct store;

/* Two stores can be merged if these are equal. */
struct plan_identity {
	uint64_t digest;	  /* see trial_spec_digest */
	struct manifest manifest; /* as it was when the plan was made */
};

extern const struct codec plan_identity_codec;

void plan_identity_free(struct plan_identity *identity);

/* `out` starts zeroed, and stays so if there is no such setting. */
int store_get(struct store *store, const char *key, const struct codec *codec, void *out,
	      struct error *err);
int store_set(struct store *store, const char *key, const struct codec *codec, const void *value,
	      struct error *err);
/* The same for JSON text. `*out` stays NULL if there is no such setting. */
int store_get_text(struct store *store, const char *key, char **out, struct error *err);
int store_set_text(struct store *store, const char *key, const char *json, struct error *err);
