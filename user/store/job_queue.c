#include "store/job_queue.h"

#include "store/database.h"

#define DEALT                                                                                      \
	"(SELECT id, finished, (row_number() OVER (ORDER BY id) - 1) % ?1 + 1 AS shard FROM jobs)"

int job_queue_draw_up(struct store *store, struct shard shard, struct json_object **counts,
		      struct error *err)
{
	if (!shard.count)
		shard = (struct shard){ 1, 1 };
	if (database_exec(store,
			  "DROP TABLE IF EXISTS temp.agenda;"
			  "CREATE TEMP TABLE agenda(id INTEGER PRIMARY KEY, finished INTEGER)",
			  err) < 0 ||
	    RUN(store, err,
		"INSERT INTO agenda SELECT id, finished FROM " DEALT " WHERE shard = 0 + ?2",
		digits(shard.count).text, digits(shard.index).text) < 0)
		return -1;
	return database_one(store, "SELECT count(*) AS jobs, sum(finished) AS finished FROM agenda",
			    NULL, 0, counts, err);
}

int job_queue_next(struct store *store, uint64_t after, struct json_object **job, struct error *err)
{
	const struct digits id = digits(after);

	return database_one(store,
			    "SELECT id, trials FROM jobs WHERE id = (SELECT id FROM agenda"
			    " WHERE id > ? AND NOT finished ORDER BY id LIMIT 1)",
			    (const char *[]){ id.text }, 1, job, err);
}

int job_queue_finished_shards(struct store *store, uint64_t count, struct row_sink sink,
			      struct error *err)
{
	const struct digits shards = digits(count);

	return database_run(store,
			    "WITH RECURSIVE shards(shard) AS (VALUES(1) UNION ALL"
			    " SELECT shard + 1 FROM shards WHERE shard < 0 + ?1)"
			    " SELECT shard FROM shards EXCEPT SELECT shard FROM " DEALT
			    " WHERE NOT finished",
			    (const char *[]){ shards.text }, 1, &sink, err);
}

int job_queue_unconfirmed_ns(struct store *store, uint64_t *out, struct error *err)
{
	AUTO_JSON struct json_object *row = NULL;

	if (database_one(store,
			 "SELECT CAST(total(seconds) * 1e9 AS INTEGER) AS ns FROM"
			 " (SELECT min(json_extract(record, '$.duration')) AS seconds FROM trials"
			 " WHERE defect IS NOT NULL GROUP BY defect HAVING NOT max(confirmed))",
			 NULL, 0, &row, err) < 0)
		return -1;
	*out = json_number(row, "ns");
	return 0;
}
