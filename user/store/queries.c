#include "store/queries.h"

#include "store/database.h"

/* For each defect, its trials from the one that shows it best. */
#define RANKED                                                                                     \
	"(SELECT *, row_number() OVER (PARTITION BY defect ORDER BY confirmed DESC, rank DESC, "   \
	"id) AS standing"                                                                          \
	" FROM trials WHERE defect IS NOT NULL)"

static const char *const queries[] = {
	[QUERY_SETTING] = "SELECT value FROM settings WHERE key = ?",
	[QUERY_SITE] = "SELECT site FROM sites WHERE id = ?",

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
	return database_one(store, queries[query], &argument, argument != NULL, out, err);
}
