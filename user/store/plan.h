/* The stored plan: every trial that is known, whether or not it has run. */
#pragma once

#include "base/map.h"
#include "model/backtrace.h"
#include "model/manifest.h"
#include "model/trial_spec.h"

struct store;

struct trial_ids {
	VEC(uint64_t) list;
};

/* Between store_begin_plan and store_end_plan. The trial and its follow-ups get the next ids. */
int store_add_trial(struct store *store, const struct trial_spec *spec, struct error *err);
/* `omitted` says why the site gets no trial, or is NULL. */
int store_add_site(struct store *store, uint64_t id, const struct codec *codec, const void *site,
		   const char *omitted, struct error *err);
/* After the last trial: records what tells this plan from others. */
int store_identify_plan(struct store *store, const struct manifest *manifest, struct error *err);

/*
 * Adds a trial that the result of `parent` has uncovered. Its id goes to `added` unless the plan
 * had a trial with that key, which was not just reserved.
 */
int store_add_uncovered(struct store *store, uint64_t parent, const struct trial_spec *spec,
			struct trial_ids *added, struct error *err);

/* With the follow-up that is reserved for it, if any. `out` starts zeroed. */
int store_load_trial(struct store *store, uint64_t id, struct trial_spec *out, struct error *err);
/* Leaves `out` empty for a site that has no stack. */
int store_site_stack(struct store *store, uint64_t site, struct backtrace *out, struct error *err);
/* Whether a result added the trial to the plan. Follow-ups are planned ahead. */
bool store_is_uncovered(uint64_t id);
/* Adds the stack id of each site as a key. */
int store_site_ids(struct store *store, struct map *out, struct error *err);

/*
 * The trials of the initial plan are dealt to the shards in turn. A trial that a result uncovers
 * runs in the shard of that result.
 */
struct shard_work {
	uint64_t planned, finished; /* initial trials; finished with all that they uncovered */
	struct trial_ids pending;   /* in the plan's order, and last those that failed before */
};

/* `out` starts zeroed, and the caller frees `pending`. */
int store_shard_work(struct store *store, struct shard shard, struct shard_work *out,
		     struct error *err);
/* Sets unfinished[i] for each shard i of `count` that has work left. */
int store_unfinished_shards(struct store *store, uint64_t count, bool *unfinished,
			    struct error *err);
