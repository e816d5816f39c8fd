/* What is written to the database. */
#include "store/database.h"

#include "base/hash.h"

int store_set(struct store *store, const char *key, struct json_object *value, struct error *err)
{
	return RUN(store, err, "INSERT OR REPLACE INTO settings VALUES(?, ?)", key,
		   json_line(value));
}

int store_get(struct store *store, const char *key, struct json_object **out, struct error *err)
{
	AUTO_JSON struct json_object *row = NULL;

	if (store_one(store, QUERY_SETTING, key, &row, err) < 0)
		return -1;
	*out = json_object_get(json_child(row, "value"));
	return 0;
}

int store_get_setting(struct store *store, const char *key, const struct codec *codec, void *out,
		      struct error *err)
{
	AUTO_JSON struct json_object *value = NULL;

	if (store_get(store, key, &value, err) < 0)
		return -1;
	codec_decode(codec, value, out);
	return 0;
}

int store_add_site(struct store *store, uint64_t id, struct json_object *site, const char *omitted,
		   struct error *err)
{
	return RUN(store, err, "INSERT INTO sites VALUES(?, ?, ?)", digits(id).text, omitted,
		   json_line(site));
}

int store_add_job(struct store *store, struct json_object *trials, struct error *err)
{
	uint64_t id = store->next_trial;
	const char *text = json_line(trials);

	store->next_trial += json_count(trials);
	store->plan_hash = hash_string(store->plan_hash, text);
	return RUN(store, err, "INSERT INTO jobs(id, size, trials) VALUES(?, ?, ?)",
		   digits(id).text, digits(json_count(trials)).text, text);
}

int store_end_plan(struct store *store, struct error *err)
{
	/* It tells plans apart when shards are merged. One that was copied has it already. */
	if (RUN(store, err,
		"INSERT OR IGNORE INTO settings SELECT 'plan', json_array(?, value) FROM settings"
		" WHERE key = 'campaign'",
		digits(store->plan_hash).text) < 0)
		return -1;
	store->has_plan = store_flush(store, err) == 0;
	return store->has_plan ? 0 : -1;
}

static const char *text_or_null(struct json_object *object, const char *key)
{
	return json_object_get_string(json_child(object, key));
}

/* The least id wins, so the order of the trials does not matter. */
int database_join_defects(struct store *store, uint64_t trial, struct error *err)
{
	return RUN(store, err,
		   "WITH this AS (SELECT defect, place, object FROM trials WHERE id = ?1),"
		   " linked(defect) AS MATERIALIZED (VALUES ((SELECT defect FROM this)),"
		   " ((SELECT defect FROM trials WHERE place = (SELECT place FROM this)"
		   "   AND id != ?1 LIMIT 1)),"
		   " ((SELECT defect FROM trials WHERE object = (SELECT object FROM this)"
		   "   AND id != ?1 LIMIT 1)))"
		   " UPDATE trials SET defect = (SELECT min(defect) FROM linked) WHERE defect IN"
		   " (SELECT defect FROM linked WHERE defect > (SELECT min(defect) FROM linked))",
		   digits(trial).text);
}

static int put_trial(struct store *store, const struct trial_row *trial, struct error *err)
{
	const struct digits id = digits(trial->id);

	if (RUN(store, err, "INSERT OR REPLACE INTO trials VALUES(?,?,?,?,?,?,?,?,?,?,?,?,?)",
		id.text, text_or_null(trial->spec, "name"), text_or_null(trial->spec, "site"),
		json_text(trial->record, "verdict"), trial->defect, trial->place, trial->object,
		digits(trial->rank).text, digits(trial->confirmed).text, json_line(trial->spec),
		json_line(trial->record), trial->out, trial->err) < 0)
		return -1;
	return trial->defect ? database_join_defects(store, trial->id, err) : 0;
}

int store_finish_job(struct store *store, uint64_t job, const struct trial_row *trials,
		     size_t count, const char *left_out, struct error *err)
{
	int result = database_begin(store, err);

	for (size_t i = 0; result == 0 && i < count; i++)
		result = put_trial(store, &trials[i], err);
	if (result == 0)
		result = RUN(store, err, "UPDATE jobs SET finished = 1, left_out = ? WHERE id = ?",
			     left_out, digits(job).text);
	return database_end(store, result, err);
}

int store_replace_trial(struct store *store, const struct trial_row *trial, struct error *err)
{
	return database_begin(store, err) < 0
		       ? -1
		       : database_end(store, put_trial(store, trial, err), err);
}
