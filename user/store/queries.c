#include "store/queries.h"

#include "store/database.h"

/* For each defect, its trials from the one that shows it best. */
#define RANKED                                                                                     \
	"(SELECT *, row_number() OVER (PARTITION BY defect ORDER BY confirmed DESC, rank DESC, "   \
	"id) AS standing"                                                                          \
	" FROM trials WHERE defect IS NOT NULL)"

#define SUBJECT(column)                                                                            \
	"coalesce(json_extract(" column ", '$.option'), json_extract(" column ", '$.syscall'))"    \
	" AS subject"

static const char *const queries[] = {
	[QUERY_SETTING] = "SELECT value FROM settings WHERE key = ?",
	[QUERY_SITE] = "SELECT site FROM sites WHERE id = ?",

	[QUERY_PROGRESS] = "SELECT count(*) AS jobs, sum(finished) AS finished,"
			   " sum(size * (finished AND left_out IS NULL)) AS planned FROM jobs",
	[QUERY_DAMAGE] =
		"SELECT quick_check AS what FROM pragma_quick_check WHERE quick_check != 'ok'"
		" UNION ALL SELECT 'the record of trial ' || id || ' is no JSON object' FROM trials"
		" WHERE iif(json_valid(record), json_type(record) != 'object', 1)"
		" UNION ALL SELECT 'site ' || id || ' is not JSON' FROM sites"
		" WHERE NOT json_valid(site) LIMIT 1",
	[QUERY_TALLIES] = "SELECT " SUBJECT(
		"record") ", verdict, NULL AS state, count(*) AS count"
			  " FROM trials GROUP BY 1, 2 UNION ALL"
			  " SELECT " SUBJECT(
				  "site") ", NULL, coalesce(omitted, CASE tested"
					  " WHEN 1 THEN 'faulted' WHEN 0 THEN 'not_triggered' ELSE "
					  "'not_reached' END),"
					  " count(*) FROM sites LEFT JOIN (SELECT site AS id,"
					  " max(verdict NOT IN ('not_triggered', 'not_applied')) "
					  "AS tested"
					  " FROM trials GROUP BY site) USING (id) GROUP BY 1, 3 "
					  "ORDER BY 1",
	[QUERY_LEFT_OUT] = "SELECT id, trials, left_out AS why FROM jobs WHERE left_out IS NOT "
			   "NULL ORDER BY id",
	[QUERY_TRIALS] = "SELECT record, defect, stdout, stderr FROM trials ORDER BY id",
	[QUERY_TRIAL] =
		"SELECT id, spec, record FROM trials WHERE CAST(id AS TEXT) = ?1 OR name = ?1 OR "
		"defect = ?1"
		" ORDER BY CAST(id AS TEXT) = ?1 DESC, confirmed DESC, rank DESC, id LIMIT 1",
	[QUERY_TRIAL_AFTER] = "SELECT id, spec, record, confirmed, stdout, stderr FROM trials"
			      " WHERE id > ? ORDER BY id LIMIT 1",
	[QUERY_UNCONFIRMED] =
		"SELECT id, spec, record, defect FROM trials WHERE id IN"
		" (SELECT id FROM " RANKED " WHERE standing = 1 AND NOT confirmed) ORDER BY id",
	[QUERY_FINDINGS] =
		"SELECT defect, confirmed, record, stdout, stderr,"
		" (SELECT count(*) FROM trials WHERE defect = best.defect) AS trials,"
		" (SELECT count(DISTINCT site) FROM trials WHERE defect = best.defect) AS sites"
		" FROM trials AS best WHERE id IN (SELECT id FROM " RANKED " WHERE standing = 1)"
		" ORDER BY rank DESC, id",
	[QUERY_MUTANTS] = "SELECT id, json_extract(record, '$.text') AS text FROM trials"
			  " WHERE defect = ? ORDER BY id LIMIT 12",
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
