#include "campaign/merge.h"

#include "campaign/shard.h"
#include "store/merge.h"

#define MAX_NAMED 20

enum shard_state {
	SHARD_MISSING,
	SHARD_UNFINISHED,
	SHARD_DONE
};

struct merge {
	const char *first; /* the folder that the others are compared with */
	struct json_object *plan, *campaign;
	uint64_t count; /* of shards; 0 while no folder was one */
	enum shard_state *states;
};

static void merge_free(struct merge *merge)
{
	json_object_put(merge->plan);
	json_object_put(merge->campaign);
	free(merge->states);
}

static int refuse(const struct merge *merge, const char *directory, struct json_object *campaign,
		  struct error *err)
{
	json_object_object_foreach(merge->campaign, key, value) {
		if (!json_object_equal(value, json_child(campaign, key)))
			return error_set(err, "%s and %s have different plans: their %s differs",
					 merge->first, directory, key);
	}
	error_fill(err, EINVAL, "%s and %s have different plans: each made its own", merge->first,
		   directory);
	return error_hint(err, "a program need not make the same calls twice; plan once with "
			       "--plan-only, and give that folder to each shard with --plan-from");
}

static int compare_plan(struct merge *merge, struct store *store, const char *directory,
			struct error *err)
{
	AUTO_JSON struct json_object *plan = NULL;
	AUTO_JSON struct json_object *campaign = NULL;

	if (store_get(store, "plan", &plan, err) < 0 ||
	    store_get(store, "campaign", &campaign, err) < 0)
		return -1;
	if (!json_object_is_type(campaign, json_type_object))
		return error_set(err, "the campaign in %s is damaged", directory);
	if (merge->first)
		return json_object_equal(plan, merge->plan)
			       ? 0
			       : refuse(merge, directory, campaign, err);
	merge->first = directory;
	merge->plan = TAKE(plan);
	merge->campaign = TAKE(campaign);
	return 0;
}

static int check_shard(struct merge *merge, const char *directory, struct error *err)
{
	AUTO(store_close_at) struct store *store = NULL;
	AUTO_JSON struct json_object *budget = NULL;
	struct shard shard;

	if (store_open_read(directory, &store, err) < 0 ||
	    compare_plan(merge, store, directory, err) < 0 || shard_of(store, &shard, err) < 0 ||
	    store_get(store, "budget", &budget, err) < 0)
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
			struct strings *gaps)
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
		strings_take(gaps, xformat("%s shard%s %s", label, plural(count), list.bytes));
}

static int mark_present(void *context, struct json_object *row, UNUSED struct error *err)
{
	const struct merge *merge = context;

	merge->states[json_number(row, "shard")] = SHARD_DONE;
	return 0;
}

int campaign_merge(const char *directory, const struct strings *shards, struct strings *gaps,
		   struct error *err)
{
	AUTO(merge_free) struct merge merge = { 0 };
	AUTO(store_close_at) struct store *store = NULL;

	VEC_EACH(shard, shards)
		if (check_shard(&merge, *shard, err) < 0)
			return -1;
	if (store_open_write(directory, &store, err) < 0 ||
	    check_destination(&merge, store, directory, err) < 0)
		return -1;
	VEC_EACH(shard, shards)
		if (copy_shard(store, *shard, err) < 0)
			return -1;
	if (merge_finish(store, err) < 0 ||
	    (merge.count &&
	     job_queue_finished_shards(store, merge.count,
				       (struct row_sink){ mark_present, &merge }, err) < 0))
		return -1;
	name_shards(&merge, SHARD_MISSING, "missing", gaps);
	name_shards(&merge, SHARD_UNFINISHED, "unfinished", gaps);
	return 0;
}
