/* What is written to the database, and what is asked of it. */
#include "store/database.h"

#include <inttypes.h>
#include <stdio.h>

/* For each defect, its trials from the one that shows it best. */
#define RANKED                                                                                     \
	"(SELECT *, row_number() OVER (PARTITION BY defect ORDER BY confirmed DESC, rank DESC, "   \
	"id) AS standing"                                                                          \
	" FROM trials WHERE defect IS NOT NULL)"

static const char *const queries[] = {
	[QUERY_SETTING] = "SELECT value FROM settings WHERE key = ?",
	[QUERY_SITE] = "SELECT site FROM sites WHERE id = ?",
	[QUERY_NEXT_JOB] =
		"SELECT id, trials FROM jobs WHERE id > ? AND NOT finished ORDER BY id LIMIT 1",
	[QUERY_PROGRESS] = "SELECT count(*) AS jobs, sum(finished) AS finished,"
			   " sum(size * (finished AND left_out IS NULL)) AS planned FROM jobs",
	[QUERY_COVERAGE] =
		"SELECT coalesce(omitted, iif(id IN (SELECT site FROM trials WHERE site IS NOT NULL"
		" AND verdict != 'not_triggered'), 'faulted', 'not_reached')) AS state,"
		" count(*) AS count FROM sites GROUP BY state",
	[QUERY_LEFT_OUT] = "SELECT id, trials, left_out AS why FROM jobs WHERE left_out IS NOT "
			   "NULL ORDER BY id",
	[QUERY_VERDICTS] = "SELECT verdict, count(*) AS count FROM trials GROUP BY verdict",
	[QUERY_TRIALS] = "SELECT record, defect, stdout, stderr FROM trials ORDER BY id",
	[QUERY_TRIAL] =
		"SELECT id, spec, record FROM trials WHERE CAST(id AS TEXT) = ?1 OR name = ?1 OR "
		"defect = ?1"
		" ORDER BY CAST(id AS TEXT) = ?1 DESC, confirmed DESC, rank DESC, id LIMIT 1",
	[QUERY_UNCONFIRMED] =
		"SELECT id, spec, record, defect FROM trials WHERE id IN"
		" (SELECT id FROM " RANKED " WHERE standing = 1 AND NOT confirmed) ORDER BY id",
	[QUERY_FINDINGS] =
		"SELECT defect, confirmed, record, stdout, stderr,"
		" (SELECT count(*) FROM trials WHERE defect = best.defect) AS trials,"
		" (SELECT count(DISTINCT site) FROM trials WHERE defect = best.defect) AS sites"
		" FROM trials AS best WHERE id IN (SELECT id FROM " RANKED " WHERE standing = 1)"
		" ORDER BY rank DESC, id",
};

struct digits {
	char text[24];
};

static struct digits digits(uint64_t number)
{
	struct digits out;

	snprintf(out.text, sizeof(out.text), "%" PRIu64, number);
	return out;
}

#define RUN(store, err, sql, ...)                                                                  \
	database_run(store, sql, (const char *[]){ __VA_ARGS__ },                                  \
		     COUNT_OF(((const char *[]){ __VA_ARGS__ })), NULL, err)

int store_set(struct store *store, const char *key, struct json_object *value, struct error *err)
{
	return RUN(store, err, "INSERT INTO settings VALUES(?, ?)", key, json_line(value));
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

int store_each(struct store *store, enum query query, const char *argument, struct row_sink sink,
	       struct error *err)
{
	return database_run(store, queries[query], &argument, argument != NULL, &sink, err);
}

static int append_row(void *array, struct json_object *row, UNUSED struct error *err)
{
	json_append(array, json_object_get(row));
	return 0;
}

int store_all(struct store *store, enum query query, const char *argument, struct json_object **out,
	      struct error *err)
{
	*out = json_new_array();
	return store_each(store, query, argument, (struct row_sink){ append_row, *out }, err);
}

int store_one(struct store *store, enum query query, const char *argument, struct json_object **out,
	      struct error *err)
{
	AUTO_JSON struct json_object *rows = NULL;

	if (store_all(store, query, argument, &rows, err) < 0)
		return -1;
	*out = json_object_get(json_at(rows, 0));
	return 0;
}
