/* What the files of the store share. */
#pragma once

#include "base/map.h"
#include "store/queries.h"

#include <inttypes.h>
#include <sqlite3.h>
#include <stdio.h>

struct store {
	char *directory, *path;
	sqlite3 *db; /* NULL while a claimed folder has no database */
	int lock;    /* -1 when only reading */
	bool made_dir, has_plan;
	uint64_t flushed_ns;
	uint64_t next_trial, plan_hash;
	struct map statements; /* by the address of their SQL */
};

/* Fills in SQLite's last error. Returns -1. */
int database_fail(const struct store *store, struct error *err);
int database_exec(struct store *store, const char *sql, struct error *err);
/* Around each change. Changes share a transaction, which a `result` of -1 undoes. */
int database_begin(struct store *store, struct error *err);
int database_end(struct store *store, int result, struct error *err);
/*
 * Runs one statement, whose SQL must be a constant. All `count` values are bound as text, which
 * SQLite turns into numbers where a column holds those. Rows go to `sink`, if there is one.
 */
int database_run(struct store *store, const char *sql, const char *const *values, size_t count,
		 const struct row_sink *sink, struct error *err);
/* The first row of such a statement, or NULL if there is none. */
int database_one(struct store *store, const char *sql, const char *const *values, size_t count,
		 struct json_object **out, struct error *err);

/* Makes one defect of all those that share a place or an object with the trial. */
int database_join_defects(struct store *store, uint64_t trial, struct error *err);

/* Runs one statement, as database_run does, and gives each row to `take`. */
int database_query(struct store *store, const char *sql, const char *const *values, size_t count,
		   int (*take)(void *context, sqlite3_stmt *row, struct error *err), void *context,
		   struct error *err);

#define QUERY(store, take, context, err, sql, ...)                                                 \
	database_query(store, sql, (const char *[]){ NULL, __VA_ARGS__ } + 1,                      \
		       COUNT_OF(((const char *[]){ NULL, __VA_ARGS__ })) - 1, take, context, err)

/* NULL for SQL's NULL. The text lasts until the next row. */
static inline const char *row_text(sqlite3_stmt *row, int column)
{
	return (const char *)sqlite3_column_text(row, column);
}

static inline uint64_t row_u64(sqlite3_stmt *row, int column)
{
	return (uint64_t)sqlite3_column_int64(row, column);
}

struct digits {
	char text[24];
};

static inline struct digits digits(uint64_t number)
{
	struct digits out;

	snprintf(out.text, sizeof(out.text), "%" PRIu64, number);
	return out;
}

#define RUN(store, err, sql, ...)                                                                  \
	database_run(store, sql, (const char *[]){ __VA_ARGS__ },                                  \
		     COUNT_OF(((const char *[]){ __VA_ARGS__ })), NULL, err)
