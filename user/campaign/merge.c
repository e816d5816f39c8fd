#include "campaign/merge.h"

#include "campaign/inputs.h"
#include "campaign/kept.h"
#include "campaign/shard.h"
#include "store/merge.h"
#include "store/plan.h"
#include "store/settings.h"

#define MAX_NAMED 20

enum shard_state {
	SHARD_MISSING,
	SHARD_UNFINISHED,
	SHARD_DONE
};

struct merge {
	const char *first; /* the directory that the others are compared with */
	struct plan_identity plan;
	struct input_files inputs;
	uint64_t count; /* of shards; 0 while no directory was one */
	enum shard_state *states;
};

static void merge_free(struct merge *merge)
{
	plan_identity_free(&merge->plan);
	input_files_free(&merge->inputs);
	free(merge->states);
}

static int compare_with_first(const struct merge *merge, const struct plan_identity *plan,
			      const struct input_files *inputs, const char *directory,
			      struct error *err)
{
	const char *difference = manifest_difference(&merge->plan.manifest, &plan->manifest);
	AUTO(input_changes_free) struct input_changes changes = { 0 };

	if (difference)
		return error_set(err, "%s and %s have different plans: their %s differs",
				 merge->first, directory, difference);
	inputs_compare_records(&merge->inputs, inputs, &changes);
	AUTO_FREE char *changed = input_changes_text(&changes);

	if (changed) {
		error_fill(err, ESTALE, "%s and %s were run on different files: %s", merge->first,
			   directory, changed);
		return error_hint(err, "run the older one again, with --fresh");
	}
	if (plan->digest == merge->plan.digest)
		return 0;
	error_fill(err, EINVAL, "%s and %s have different plans: each made its own", merge->first,
		   directory);
	return error_hint(err,
			  "a program need not make the same calls twice; plan once with "
			  "--plan-only, and give that directory to each shard with --plan-from");
}

static int compare_plan(struct merge *merge, struct store *store, const char *directory,
			struct error *err)
{
	AUTO(plan_identity_free) struct plan_identity other_plan = { 0 };
	AUTO(input_files_free) struct input_files other_inputs = { 0 };
	struct plan_identity *plan = merge->first ? &other_plan : &merge->plan;
	struct input_files *inputs = merge->first ? &other_inputs : &merge->inputs;

	if (store_get(store, SETTING_PLAN, &plan_identity_codec, plan, err) < 0 ||
	    store_get(store, SETTING_INPUTS, &input_files_codec, inputs, err) < 0)
		return -1;
	if (!plan->manifest.command)
		return error_set(err, "the campaign in %s is damaged", directory);
	if (merge->first)
		return compare_with_first(merge, plan, inputs, directory, err);
	merge->first = directory;
	return 0;
}

static int check_shard(struct merge *merge, const char *directory, struct error *err)
{
	AUTO(store_close_at) struct store *store = NULL;
	AUTO_FREE char *budget = NULL;
	struct shard shard;

	if (store_open_read(directory, &store, err) < 0 ||
	    compare_plan(merge, store, directory, err) < 0 || shard_of(store, &shard, err) < 0 ||
	    store_get_text(store, SETTING_BUDGET, &budget, err) < 0)
		return -1;
	if (!merge->count && shard.count && shard.count <= MAX_SHARDS) {
		merge->count = shard.count;
		merge->states = xcalloc(shard.count + 1, sizeof(*merge->states));
	}
	/* A shard that spent its budget has done what it was asked to. */
	if (merge->count && shard.count == merge->count && shard.index <= shard.count)
		merge->states[shard.index] = budget ? SHARD_DONE : SHARD_UNFINISHED;
	return 0;
}

static int check_destination(struct merge *merge, struct store *store, const char *directory,
			     struct error *err)
{
	if (!store_has_plan(store))
		return 0;
	if (shard_check(store, &(struct campaign_settings){ .directory = directory }, err) < 0)
		return -1;
	return compare_plan(merge, store, directory, err);
}

static int copy_shard(struct store *store, const char *directory, struct error *err)
{
	AUTO(store_close_at) struct store *shard = NULL;

	if (store_open_snapshot(directory, &shard, err) < 0)
		return -1;
	if (!store_has_plan(store) &&
	    (merge_plan(store, shard, err) < 0 || store_end_plan(store, err) < 0))
		return -1;
	return merge_results(store, shard, err);
}

static void name_shards(const struct merge *merge, enum shard_state which, const char *label,
			struct strings *warnings)
{
	AUTO(text_free) struct text list = { 0 };
	size_t count = 0;

	for (uint64_t i = 1; i <= merge->count; i++)
		if (merge->states[i] == which && ++count <= MAX_NAMED)
			text_format(&list, "%s%" PRIu64 "/%" PRIu64, count > 1 ? ", " : "", i,
				    merge->count);
	if (count > MAX_NAMED)
		text_format(&list, " and %zu more", count - MAX_NAMED);
	if (count)
		strings_take(warnings, xformat("%s shard%s %s", label, plural(count), list.bytes));
}

static int mark_finished_shards(const struct merge *merge, struct store *store, struct error *err)
{
	AUTO_FREE bool *unfinished = xcalloc(merge->count + 1, sizeof(*unfinished));

	if (merge->count && store_unfinished_shards(store, merge->count, unfinished, err) < 0)
		return -1;
	for (uint64_t i = 1; i <= merge->count; i++)
		if (!unfinished[i])
			merge->states[i] = SHARD_DONE;
	return 0;
}

int campaign_merge(const char *directory, const struct strings *shards, struct strings *warnings,
		   struct error *err)
{
	AUTO(merge_free) struct merge merge = { 0 };
	AUTO(store_close_at) struct store *store = NULL;

	VEC_EACH(shard, shards)
		if (check_shard(&merge, *shard, err) < 0)
			return -1;
	if (store_open_write(directory, false, &store, err) < 0 ||
	    check_destination(&merge, store, directory, err) < 0)
		return -1;
	VEC_EACH(shard, shards)
		if (copy_shard(store, *shard, err) < 0 || kept_merge(directory, *shard, err) < 0)
			return -1;
	if (merge_finish(store, err) < 0 || mark_finished_shards(&merge, store, err) < 0)
		return -1;
	name_shards(&merge, SHARD_MISSING, "missing", warnings);
	name_shards(&merge, SHARD_UNFINISHED, "unfinished", warnings);
	return 0;
}
