/* Statements and transactions, for the other files of the store. */
#pragma once

#include "base/error.h"
#include "base/map.h"
#include "store/schema.h"

#include <inttypes.h>
#include <sqlite3.h>
#include <stdio.h>

struct store {
	char *directory, *path;
	sqlite3 *db; /* NULL while a directory that is open for writing has no database */
	int lock;    /* -1 when only reading */
	bool made_dir, has_plan;
	uint64_t version; /* of the format, as the database was found */
	uint64_t flushed_ns;
	uint64_t next_trial, plan_digest; /* while a plan is being stored */
	struct map statements;		  /* by the address of their SQL */
};

/* Fills in SQLite's last error. Returns -1. */
int database_fail(const struct store *store, struct error *err);
int database_exec(struct store *store, const char *sql, struct error *err);
/* Finalizes the statements and closes the connection, which undoes an open transaction. */
void database_disconnect(struct store *store);

/*
 * Around each change. Changes share a transaction, which is committed a few times a second at
 * most. A `result` of -1 undoes it.
 */
int database_begin(struct store *store, struct error *err);
int database_end(struct store *store, int result, struct error *err);
int database_commit(struct store *store, struct error *err);

/*
 * Runs one statement, whose SQL must be a constant. All `count` values are bound as text, which
 * SQLite converts where a column holds numbers. Each row goes to `take`, unless that is NULL.
 */
int database_query(struct store *store, const char *sql, const char *const *values, size_t count,
		   int (*take)(void *context, sqlite3_stmt *row, struct error *err), void *context,
		   struct error *err);

#define QUERY(store, take, context, err, sql, ...)                                                 \
	database_query(store, sql, (const char *[]){ NULL, __VA_ARGS__ } + 1,                      \
		       COUNT_OF(((const char *[]){ NULL, __VA_ARGS__ })) - 1, take, context, err)
#define RUN(store, err, sql, ...) QUERY(store, NULL, NULL, err, sql, __VA_ARGS__)

/* NULL for SQL's NULL. The text lasts until the next row. */
static inline const char *row_text(sqlite3_stmt *row, int column)
{
	return (const char *)sqlite3_column_text(row, column);
}

static inline uint64_t row_u64(sqlite3_stmt *row, int column)
{
	return (uint64_t)sqlite3_column_int64(row, column);
}

/* For QUERY: these keep the first column in a uint64_t, or a copy of it in a char *. */
int take_u64(void *out, sqlite3_stmt *row, struct error *err);
int take_text(void *out, sqlite3_stmt *row, struct error *err);

struct digits {
	char text[24];
};

static inline struct digits digits(uint64_t number)
{
	struct digits out;

	snprintf(out.text, sizeof(out.text), "%" PRIu64, number);
	return out;
}
