#include "store/merge.h"

#include "store/database.h"

DEFINE_AUTO(sqlite3_stmt *, sqlite3_finalize)

/* Runs `write` once for each row of `read`, with its columns as the values. */
static int copy_rows(struct store *from, const char *read, struct store *to, const char *write,
		     struct error *err)
{
	AUTO(sqlite3_finalize_at) sqlite3_stmt *reader = NULL;
	AUTO(sqlite3_finalize_at) sqlite3_stmt *writer = NULL;
	int code;

	if (sqlite3_prepare_v2(from->db, read, -1, &reader, NULL) != SQLITE_OK)
		return database_fail(from, err);
	if (sqlite3_prepare_v2(to->db, write, -1, &writer, NULL) != SQLITE_OK)
		return database_fail(to, err);
	while ((code = sqlite3_step(reader)) == SQLITE_ROW) {
		for (int i = 0; i < sqlite3_column_count(reader); i++)
			sqlite3_bind_value(writer, i + 1, sqlite3_column_value(reader, i));
		if (sqlite3_step(writer) != SQLITE_DONE)
			return database_fail(to, err);
		sqlite3_reset(writer);
	}
	return code == SQLITE_DONE ? 0 : database_fail(from, err);
}

int merge_plan(struct store *to, struct store *from, struct error *err)
{
	if (store_begin_plan(to, err) < 0 ||
	    copy_rows(from, "SELECT * FROM settings WHERE key NOT IN ('shard', 'budget')", to,
		      "INSERT INTO settings VALUES(?, ?)", err) < 0 ||
	    copy_rows(from, "SELECT * FROM sites", to, "INSERT INTO sites VALUES(?, ?, ?)", err) <
		    0)
		return -1;
	return copy_rows(from, "SELECT id, size, trials FROM jobs", to,
			 "INSERT INTO jobs(id, size, trials) VALUES(?, ?, ?)", err);
}

int merge_results(struct store *to, struct store *from, struct error *err)
{
	if (database_begin(to, err) < 0 ||
	    copy_rows(from, "SELECT * FROM settings WHERE key = 'budget'", to,
		      "INSERT OR REPLACE INTO settings VALUES(?, ?)", err) < 0 ||
	    copy_rows(from, "SELECT left_out, id FROM jobs WHERE finished", to,
		      "UPDATE jobs SET finished = 1, left_out = ? WHERE id = ?", err) < 0)
		return -1;
	return copy_rows(from, "SELECT * FROM trials", to,
			 "INSERT OR REPLACE INTO trials SELECT ?,?,?,?,?,?,?,?,?,?,?,?,? WHERE NOT"
			 " EXISTS (SELECT 1 FROM trials WHERE id = ?1 AND confirmed >= ?9)",
			 err);
}

static int join_one(void *store, struct json_object *row, struct error *err)
{
	return database_join_defects(store, json_number(row, "id"), err);
}

int merge_finish(struct store *to, struct error *err)
{
	if (database_run(to, "SELECT id FROM trials WHERE place IS NOT NULL", NULL, 0,
			 &(struct row_sink){ join_one, to }, err) < 0)
		return -1;
	return store_flush(to, err);
}
