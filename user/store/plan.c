#include "store/plan.h"

#include "store/database.h"
#include "store/settings.h"

/* The initial trials, each with its shard among ?1. */
#define SHARD_OF_ROOT                                                                              \
	"(SELECT id AS root, (row_number() OVER (ORDER BY id) - 1) % ?1 + 1 AS shard FROM plan"    \
	" WHERE parent IS NULL)"
#define UNFINISHED_ROOTS "(SELECT root FROM plan WHERE " IS_UNFINISHED ")"

static struct digits key_text(uint64_t key)
{
	struct digits out;

	snprintf(out.text, sizeof(out.text), "%016" PRIx64, key);
	return out;
}

/* The columns hold the rest. */
static char *spec_text(const struct trial_spec *spec)
{
	struct trial_spec content = *spec;

	content.id = content.parent = 0;
	content.follow_up = NULL;
	return codec_print(&trial_spec_codec, &content);
}

static int insert_planned(struct store *store, const struct trial_spec *spec, uint64_t id,
			  uint64_t root, struct error *err)
{
	AUTO_FREE char *text = spec_text(spec);
	const struct digits parent = digits(id - 1);

	/* An errorload may hold the same rule twice, and then both are run. */
	for (uint64_t key = trial_spec_key(spec);; key = sf_mix(key, id)) {
		if (RUN(store, err,
			"INSERT INTO plan VALUES(?, ?, ?, ?, ?, NULL, ?) ON CONFLICT(key) DO "
			"NOTHING",
			digits(id).text, key_text(key).text, id == root ? NULL : parent.text,
			digits(root).text, id == root ? STATE_PENDING : STATE_RESERVED, text) < 0)
			return -1;
		if (sqlite3_changes(store->db))
			return 0;
	}
}

int store_add_trial(struct store *store, const struct trial_spec *spec, struct error *err)
{
	uint64_t root = store->next_trial;

	store->plan_digest = trial_spec_digest(store->plan_digest, spec);
	for (; spec; spec = spec->follow_up)
		if (insert_planned(store, spec, store->next_trial++, root, err) < 0)
			return -1;
	return 0;
}

int store_add_site(struct store *store, uint64_t id, const struct codec *codec, const void *site,
		   const char *omitted, struct error *err)
{
	AUTO_FREE char *text = codec_print(codec, site);

	return RUN(store, err, "INSERT INTO sites VALUES(?, ?, ?)", digits(id).text, omitted, text);
}

int store_identify_plan(struct store *store, const struct manifest *manifest, struct error *err)
{
	const struct plan_identity identity = { store->plan_digest, *manifest };

	return store_set(store, SETTING_PLAN, &plan_identity_codec, &identity, err);
}

static int take_id(void *ids, sqlite3_stmt *row, UNUSED struct error *err)
{
	*VEC_ADD(&((struct trial_ids *)ids)->list) = row_u64(row, 0);
	return 0;
}

int store_add_uncovered(struct store *store, uint64_t parent, const struct trial_spec *spec,
			struct trial_ids *added, struct error *err)
{
	uint64_t key = trial_spec_key(spec), id = FIRST_UNCOVERED_ID + key % UNCOVERED_ID_COUNT;
	const struct digits hex = key_text(key), from = digits(parent);
	uint64_t reserved = 0;

	if (QUERY(store, take_u64, &reserved, err,
		  "SELECT id FROM plan WHERE key = ? AND state = " STATE_RESERVED, hex.text) < 0)
		return -1;
	if (reserved) {
		*VEC_ADD(&added->list) = reserved;
		return RUN(store, err, "UPDATE plan SET state = " STATE_PENDING " WHERE id = ?",
			   digits(reserved).text);
	}
	AUTO_FREE char *text = spec_text(spec);

	if (RUN(store, err,
		"INSERT INTO plan SELECT ?1, ?2, id, root, " STATE_PENDING ", NULL, ?3 FROM plan"
		" WHERE id = ?4 ON CONFLICT(key) DO NOTHING",
		digits(id).text, hex.text, text, from.text) < 0)
		return -1;
	if (sqlite3_changes(store->db)) {
		*VEC_ADD(&added->list) = id;
		return 0;
	}
	/*
	 * Of several trials that uncover it, the lowest is its parent, whichever ran first. A
	 * result must stay with the faults that gave it.
	 */
	return RUN(store, err,
		   "UPDATE plan SET (parent, root) = (SELECT id, root FROM plan WHERE id = ?2),"
		   " spec = ?3 WHERE key = ?1 AND " IS_UNCOVERED " AND parent > ?2 AND id != ?2"
		   " AND (?4 = '0' OR " IS_UNFINISHED ")",
		   hex.text, from.text, text, spec->identity ? "1" : "0");
}

bool store_is_uncovered(uint64_t id)
{
	return id >= FIRST_UNCOVERED_ID;
}

static int take_spec(void *context, sqlite3_stmt *row, UNUSED struct error *err)
{
	struct trial_spec *spec = context;

	if (spec->id)
		spec = spec->follow_up = NEW(struct trial_spec);
	codec_parse(&trial_spec_codec, row_text(row, 2), spec);
	spec->id = row_u64(row, 0);
	spec->parent = row_u64(row, 1);
	return 0;
}

int store_load_trial(struct store *store, uint64_t id, struct trial_spec *out, struct error *err)
{
	if (QUERY(store, take_spec, out, err,
		  "SELECT id, parent, spec FROM plan WHERE id BETWEEN ?1 AND ?1 + 1 AND"
		  " (id = ?1 OR (parent = ?1 AND state = " STATE_RESERVED ")) ORDER BY id",
		  digits(id).text) < 0)
		return -1;
	if (out->id != id || !out->faults.count)
		return error_set(err, "%s is damaged: the plan has no fault for trial %" PRIu64,
				 store->path, id);
	return 0;
}

int store_site_stack(struct store *store, uint64_t site, struct backtrace *out, struct error *err)
{
	AUTO_FREE char *stack = NULL;

	if (QUERY(store, take_text, &stack, err,
		  "SELECT json_extract(site, '$.stack') FROM sites WHERE id = ?",
		  digits(site).text) < 0)
		return -1;
	if (stack)
		codec_parse(&backtrace_codec, stack, out);
	return 0;
}

static int take_site_id(void *ids, sqlite3_stmt *row, UNUSED struct error *err)
{
	map_put(ids, strtoull(row_text(row, 0), NULL, 16), ids);
	return 0;
}

int store_site_ids(struct store *store, struct map *out, struct error *err)
{
	return QUERY(store, take_site_id, out, err,
		     "SELECT json_extract(site, '$.site') AS key FROM sites WHERE key IS NOT NULL");
}

static int take_counts(void *context, sqlite3_stmt *row, UNUSED struct error *err)
{
	struct shard_work *work = context;

	work->planned = row_u64(row, 0);
	work->finished = row_u64(row, 1);
	return 0;
}

int store_shard_work(struct store *store, struct shard shard, struct shard_work *out,
		     struct error *err)
{
	const struct digits count = digits(shard.count ? shard.count : 1);
	const struct digits index = digits(shard.count ? shard.index : 1);

	if (QUERY(store, take_counts, out, err,
		  "SELECT count(*), sum(root NOT IN " UNFINISHED_ROOTS ") FROM " SHARD_OF_ROOT
		  " WHERE shard = 0 + ?2",
		  count.text, index.text) < 0)
		return -1;
	return QUERY(store, take_id, &out->pending, err,
		     "SELECT id FROM plan WHERE " IS_UNFINISHED " AND (parent IS NOT NULL OR id IN"
		     " (SELECT root FROM " SHARD_OF_ROOT
		     " WHERE shard = 0 + ?2)) ORDER BY state, root, id",
		     count.text, index.text);
}

static int mark_shard(void *unfinished, sqlite3_stmt *row, UNUSED struct error *err)
{
	((bool *)unfinished)[row_u64(row, 0)] = true;
	return 0;
}

int store_unfinished_shards(struct store *store, uint64_t count, bool *unfinished,
			    struct error *err)
{
	return QUERY(store, mark_shard, unfinished, err,
		     "SELECT DISTINCT shard FROM " SHARD_OF_ROOT " WHERE root IN " UNFINISHED_ROOTS,
		     digits(count).text);
}
