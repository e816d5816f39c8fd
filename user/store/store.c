/* What is written to the database. */
#include "store/database.h"

int store_set(struct store *store, const char *key, struct json_object *value, struct error *err)
{
	return RUN(store, err, "INSERT OR REPLACE INTO settings VALUES(?, ?)", key,
		   json_line(value));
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

	store->next_trial += json_count(trials);
	return RUN(store, err, "INSERT INTO jobs(id, size, trials) VALUES(?, ?, ?)",
		   digits(id).text, digits(json_count(trials)).text, json_line(trials));
}

static const char *text_or_null(struct json_object *object, const char *key)
{
	return json_object_get_string(json_child(object, key));
}

/* Gives the least id to all defects that the trial links, so the order of trials does not matter.
 */
static const char join_defects[] =
	"WITH linked(defect) AS MATERIALIZED (VALUES (?2),"
	" ((SELECT defect FROM trials WHERE place = ?3 AND id != ?1 LIMIT 1)),"
	" ((SELECT defect FROM trials WHERE object = ?4 AND id != ?1 LIMIT 1)))"
	" UPDATE trials SET defect = (SELECT min(defect) FROM linked) WHERE defect IN"
	" (SELECT defect FROM linked WHERE defect > (SELECT min(defect) FROM linked))";

static int put_trial(struct store *store, const struct trial_row *trial, struct error *err)
{
	const struct digits id = digits(trial->id);

	if (RUN(store, err, "INSERT OR REPLACE INTO trials VALUES(?,?,?,?,?,?,?,?,?,?,?,?,?)",
		id.text, text_or_null(trial->spec, "name"), text_or_null(trial->spec, "site"),
		json_text(trial->record, "verdict"), trial->defect, trial->place, trial->object,
		digits(trial->rank).text, digits(trial->confirmed).text, json_line(trial->spec),
		json_line(trial->record), trial->out, trial->err) < 0)
		return -1;
	return trial->defect ? RUN(store, err, join_defects, id.text, trial->defect, trial->place,
				   trial->object)
			     : 0;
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
