/*
 * Opening a campaign's SQLite database. Whenever its writer is killed, it holds a whole plan or
 * none, and each result together with the trials that the result uncovered.
 */
#pragma once

#include "base/error.h"

#include <stdbool.h>

#define STORE_FILE "campaign.db"
#define STORE_LOCK_FILE "campaign.lock"

struct store;

/*
 * For reading a copy, so that a slow reader never holds up a running campaign. Reading leaves the
 * directory as it is, whatever the version of its format.
 */
int store_open_snapshot(const char *directory, struct store **out, struct error *err);
/* For reading a few rows, during which a running campaign has to wait. */
int store_open_read(const char *directory, struct store **out, struct error *err);
/*
 * For writing: creates the directory if need be, and locks it. A database of an older format is
 * migrated, which lasts only if something is committed. With `fresh`, the store has no plan, and
 * store_begin_plan replaces the database.
 */
int store_open_write(const char *directory, bool fresh, struct store **out, struct error *err);
bool store_has_plan(const struct store *store);
/* Undoes what is not committed. A directory that was created for nothing is removed again. */
void store_close(struct store *store);
DEFINE_AUTO(struct store *, store_close)

/* Creates the database. store_end_plan commits it. */
int store_begin_plan(struct store *store, struct error *err);
int store_end_plan(struct store *store, struct error *err);
/* Commits the changes so far. */
int store_flush(struct store *store, struct error *err);
