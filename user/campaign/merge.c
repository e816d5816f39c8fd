#include "campaign/merge.h"

#include "campaign/shard.h"
#include "store/merge.h"

#define MOST_NAMED 20

enum attendance {
	ABSENT,
	UNFINISHED,
	PRESENT
};

struct reunion {
	const char *first; /* the folder that the others are compared with */
	struct json_object *plan, *campaign;
	uint64_t count; /* of shards; 0 while no folder was one */
	enum attendance *roll;
};

static void reunion_free(struct reunion *reunion)
{
	json_object_put(reunion->plan);
	json_object_put(reunion->campaign);
	free(reunion->roll);
}

static int refuse(const struct reunion *reunion, const char *folder, struct json_object *campaign,
		  struct error *err)
{
	json_object_object_foreach(reunion->campaign, key, value) {
		if (!json_object_equal(value, json_child(campaign, key)))
			return error_set(err, "%s and %s have different plans: their %s differs",
					 reunion->first, folder, key);
	}
	error_fill(err, EINVAL, "%s and %s have different plans: each made its own", reunion->first,
		   folder);
	return error_hint(err, "a program need not make the same calls twice; plan once with "
			       "--plan-only, and give that folder to each shard with --plan-from");
}

static int compare_plan(struct reunion *reunion, struct store *store, const char *folder,
			struct error *err)
{
	AUTO_JSON struct json_object *plan = NULL;
	AUTO_JSON struct json_object *campaign = NULL;

	if (store_get(store, "plan", &plan, err) < 0 ||
	    store_get(store, "campaign", &campaign, err) < 0)
		return -1;
	if (!json_object_is_type(campaign, json_type_object))
		return error_set(err, "the campaign in %s is damaged", folder);
	if (reunion->first)
		return json_object_equal(plan, reunion->plan)
			       ? 0
			       : refuse(reunion, folder, campaign, err);
	reunion->first = folder;
	reunion->plan = TAKE(plan);
	reunion->campaign = TAKE(campaign);
	return 0;
}

static int admit(struct reunion *reunion, const char *folder, struct error *err)
{
	AUTO(store_close_at) struct store *store = NULL;
	AUTO_JSON struct json_object *budget = NULL;
	struct shard shard;

	if (store_peek(folder, &store, err) < 0 || compare_plan(reunion, store, folder, err) < 0 ||
	    shard_of(store, &shard, err) < 0 || store_get(store, "budget", &budget, err) < 0)
		return -1;
	if (!reunion->count && shard.count && shard.count <= SHARD_MOST) {
		reunion->count = shard.count;
		reunion->roll = xcalloc(shard.count + 1, sizeof(*reunion->roll));
	}
	/* A shard that spent its budget has done what it was asked to. */
	if (reunion->count && shard.count == reunion->count && shard.index <= shard.count)
		reunion->roll[shard.index] = budget ? PRESENT : UNFINISHED;
	return 0;
}

static int check_destination(struct reunion *reunion, struct store *store, const char *folder,
			     struct error *err)
{
	if (!store_has_plan(store))
		return 0;
	if (shard_check(store, &(struct campaign_settings){ .folder = folder }, err) < 0)
		return -1;
	return compare_plan(reunion, store, folder, err);
}

static int absorb(struct store *store, const char *folder, struct error *err)
{
	AUTO(store_close_at) struct store *shard = NULL;

	if (store_open(folder, &shard, err) < 0)
		return -1;
	if (!store_has_plan(store) &&
	    (merge_plan(store, shard, err) < 0 || store_end_plan(store, err) < 0))
		return -1;
	return merge_results(store, shard, err);
}

static void name_shards(const struct reunion *reunion, enum attendance which, const char *label,
			struct strings *gaps)
{
	AUTO(text_free) struct text list = { 0 };
	size_t count = 0;

	for (uint64_t i = 1; i <= reunion->count; i++)
		if (reunion->roll[i] == which && ++count <= MOST_NAMED)
			text_format(&list, "%s%" PRIu64 "/%" PRIu64, count > 1 ? ", " : "", i,
				    reunion->count);
	if (count > MOST_NAMED)
		text_format(&list, " and %zu more", count - MOST_NAMED);
	if (count)
		strings_take(gaps, xformat("%s shard%s %s", label, plural(count), list.bytes));
}

static int mark_present(void *context, struct json_object *row, UNUSED struct error *err)
{
	const struct reunion *reunion = context;

	reunion->roll[json_number(row, "shard")] = PRESENT;
	return 0;
}

int reunion_hold(const char *folder, const struct strings *shards, struct strings *gaps,
		 struct error *err)
{
	AUTO(reunion_free) struct reunion reunion = { 0 };
	AUTO(store_close_at) struct store *store = NULL;

	VEC_EACH(shard, shards)
		if (admit(&reunion, *shard, err) < 0)
			return -1;
	if (store_claim(folder, &store, err) < 0 ||
	    check_destination(&reunion, store, folder, err) < 0)
		return -1;
	VEC_EACH(shard, shards)
		if (absorb(store, *shard, err) < 0)
			return -1;
	if (merge_finish(store, err) < 0 ||
	    (reunion.count &&
	     agenda_finished_shards(store, reunion.count,
				    (struct row_sink){ mark_present, &reunion }, err) < 0))
		return -1;
	name_shards(&reunion, ABSENT, "missing", gaps);
	name_shards(&reunion, UNFINISHED, "unfinished", gaps);
	return 0;
}
