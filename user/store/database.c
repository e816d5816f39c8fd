#include "store/database.h"

#include "base/clock.h"
#include "base/optional.h"

#include <errno.h>

/* A commit waits for the disk. A write-ahead log would not, but fails on NFS and 9p. */
#define FLUSH_INTERVAL (200 * MILLISECOND)

int database_fail(const struct store *store, struct error *err)
{
	int code = sqlite3_errcode(store->db);

	error_fill(err, EIO, "%s: %s", store->path, sqlite3_errmsg(store->db));
	if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
		return error_hint(err,
				  "it is damaged, and was left as it is; use another directory");
	if (code == SQLITE_BUSY)
		return error_hint(err, "another program holds it, or its file system has no locks");
	if (code == SQLITE_FULL || code == SQLITE_IOERR)
		return error_hint(err,
				  "once there is room, the same command goes on where it stopped");
	return -1;
}

int database_exec(struct store *store, const char *sql, struct error *err)
{
	return sqlite3_exec(store->db, sql, NULL, NULL, NULL) == SQLITE_OK
		       ? 0
		       : database_fail(store, err);
}

static void finalize(void *statement)
{
	sqlite3_finalize(statement);
}

void database_disconnect(struct store *store)
{
	map_free(&store->statements, finalize);
	sqlite3_close(TAKE(store->db));
}

int database_query(struct store *store, const char *sql, const char *const *values, size_t count,
		   int (*take)(void *context, sqlite3_stmt *row, struct error *err), void *context,
		   struct error *err)
{
	sqlite3_stmt *statement = map_get(&store->statements, (uintptr_t)sql);
	int code = SQLITE_DONE, result = 0;

	if (!statement && sqlite3_prepare_v2(store->db, sql, -1, &statement, NULL) != SQLITE_OK)
		return database_fail(store, err);
	map_put(&store->statements, (uintptr_t)sql, statement);
	for (size_t i = 0; i < count; i++)
		sqlite3_bind_text(statement, (int)i + 1, values[i], -1, SQLITE_STATIC);
	while (result == 0 && (code = sqlite3_step(statement)) == SQLITE_ROW)
		result = take ? take(context, statement, err) : 0;
	if (result == 0 && code != SQLITE_DONE)
		result = database_fail(store, err);
	sqlite3_reset(statement);
	sqlite3_clear_bindings(statement);
	return result;
}

int take_u64(void *out, sqlite3_stmt *row, UNUSED struct error *err)
{
	*(uint64_t *)out = row_u64(row, 0);
	return 0;
}

int take_text(void *out, sqlite3_stmt *row, UNUSED struct error *err)
{
	*(char **)out = copy_or_null(row_text(row, 0));
	return 0;
}

int database_begin(struct store *store, struct error *err)
{
	return sqlite3_get_autocommit(store->db) ? database_exec(store, "BEGIN IMMEDIATE", err) : 0;
}

int database_commit(struct store *store, struct error *err)
{
	store->flushed_ns = clock_now();
	return sqlite3_get_autocommit(store->db) ? 0 : database_exec(store, "COMMIT", err);
}

int database_end(struct store *store, int result, struct error *err)
{
	if (result < 0) {
		sqlite3_exec(store->db, "ROLLBACK", NULL, NULL, NULL);
		return -1;
	}
	return clock_now() - store->flushed_ns < FLUSH_INTERVAL ? 0 : database_commit(store, err);
}
