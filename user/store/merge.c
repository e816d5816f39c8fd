#include "store/merge.h"

#include "store/database.h"
#include "store/settings.h"
#include "store/write.h"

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
	    copy_rows(from,
		      "SELECT * FROM settings WHERE key NOT IN ('" SETTING_SHARD
		      "', '" SETTING_BUDGET "')",
		      to, "INSERT INTO settings VALUES(?, ?)", err) < 0 ||
	    copy_rows(from, "SELECT * FROM sites", to, "INSERT INTO sites VALUES(?, ?, ?)", err) <
		    0)
		return -1;
	return copy_rows(from,
			 "SELECT id, key, parent, root, iif(parent IS NULL, " STATE_PENDING
			 ", " STATE_RESERVED "), spec FROM plan WHERE NOT " IS_UNCOVERED,
			 to, "INSERT INTO plan VALUES(?, ?, ?, ?, ?, NULL, ?)", err);
}

/* In a row of `plan`: ?7 has other faults than the trial of the same identity that is there. */
#define OTHER_FAULTS "(json_extract(spec, '$.identity') IS NOT NULL AND spec != ?7)"

int merge_results(struct store *to, struct store *from, struct error *err)
{
	if (database_begin(to, err) < 0 ||
	    copy_rows(from, "SELECT * FROM settings WHERE key = '" SETTING_BUDGET "'", to,
		      "INSERT OR REPLACE INTO settings VALUES(?, ?)", err) < 0 ||
	    copy_rows(from, "SELECT * FROM plan WHERE " IS_UNCOVERED, to,
		      "DELETE FROM trials WHERE id IN"
		      " (SELECT id FROM plan WHERE key = ?2 AND ?3 < parent AND " OTHER_FAULTS ")",
		      err) < 0 ||
	    copy_rows(
		    from,
		    "SELECT * FROM plan WHERE state > iif(parent IS NULL, " STATE_PENDING
		    ", " STATE_RESERVED ")",
		    to,
		    "INSERT INTO plan VALUES(?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT(key) DO UPDATE"
		    " SET state = iif(" OTHER_FAULTS
		    ", iif(?3 < parent, ?5, state), max(state, ?5)),"
		    " reason = iif(?5 > state, ?6, reason), spec = iif(?3 < parent, ?7, spec),"
		    " root = iif(?3 < parent, ?4, root), parent = min(parent, ?3)",
		    err) < 0)
		return -1;
	return copy_rows(
		from,
		"SELECT trials.*, iif(json_extract(spec, '$.identity') IS NULL, NULL, spec)"
		" FROM trials JOIN plan USING (id)",
		to,
		"INSERT OR REPLACE INTO trials SELECT ?,?,?,?,?,?,?,?,?,?,?,?,? WHERE NOT"
		" EXISTS (SELECT 1 FROM trials WHERE id = ?1 AND confirmed >= ?9)"
		" AND (?14 IS NULL OR ?14 = (SELECT spec FROM plan WHERE id = ?1))",
		err);
}

static int join_one(void *store, sqlite3_stmt *row, struct error *err)
{
	return store_join_findings(store, row_u64(row, 0), err);
}

int merge_finish(struct store *to, struct error *err)
{
	if (QUERY(to, join_one, to, err, "SELECT id FROM trials WHERE code_key IS NOT NULL") < 0)
		return -1;
	return store_flush(to, err);
}
