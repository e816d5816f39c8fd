/* Opening, locking and closing the database, and running statements on it. */
#include "store/database.h"

#include "base/clock.h"
#include "base/file.h"

#include <sys/stat.h>
#include <unistd.h>

#define APPLICATION_ID 0x53464c54 /* "SFLT" */
#define LOCK_FILE "campaign.lock"
#define BUSY_MS 60000
#define BUSY_STEP_MS 10
/* A commit waits for the disk. A write-ahead log would not, but fails on NFS and 9p. */
#define FLUSH_INTERVAL (200 * MILLISECOND)

static const char schema[] =
	"CREATE TABLE settings(key TEXT PRIMARY KEY, value JSON NOT NULL);"
	"CREATE TABLE sites(id INTEGER PRIMARY KEY, omitted TEXT, site JSON NOT NULL);"
	"CREATE TABLE jobs(id INTEGER PRIMARY KEY, size INTEGER NOT NULL,"
	" finished INTEGER NOT NULL DEFAULT 0, left_out TEXT, trials JSON NOT NULL);"
	"CREATE TABLE trials(id INTEGER PRIMARY KEY, name TEXT, site INTEGER,"
	" verdict TEXT NOT NULL, defect TEXT, place TEXT, object TEXT, rank INTEGER NOT NULL,"
	" confirmed INTEGER NOT NULL, spec JSON NOT NULL, record JSON NOT NULL,"
	" stdout TEXT NOT NULL, stderr TEXT NOT NULL);"
	"CREATE INDEX trials_by_defect ON trials(defect) WHERE defect IS NOT NULL;"
	"CREATE INDEX trials_by_place ON trials(place) WHERE place IS NOT NULL;"
	"CREATE INDEX trials_by_object ON trials(object) WHERE object IS NOT NULL;";

int database_fail(const struct store *store, struct error *err)
{
	int code = sqlite3_errcode(store->db);

	error_fill(err, EIO, "%s: %s", store->path, sqlite3_errmsg(store->db));
	if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
		return error_hint(err, "it is damaged, and was left as it is; use another folder");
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

static struct json_object *column_value(sqlite3_stmt *statement, int column)
{
	const char *declared = sqlite3_column_decltype(statement, column);
	int type = sqlite3_column_type(statement, column);

	if (type == SQLITE_NULL)
		return NULL;
	const char *text = (const char *)sqlite3_column_text(statement, column);

	if (declared && strcmp(declared, "JSON") == 0)
		return json_tokener_parse(text);
	return type == SQLITE_INTEGER
		       ? json_object_new_int64(sqlite3_column_int64(statement, column))
		       : json_object_new_string(text);
}

static int deliver_row(void *context, sqlite3_stmt *statement, struct error *err)
{
	const struct row_sink *sink = context;
	AUTO_JSON struct json_object *row = json_new_object();

	for (int column = 0; column < sqlite3_column_count(statement); column++) {
		struct json_object *value = column_value(statement, column);

		if (value)
			json_put(row, sqlite3_column_name(statement, column), value);
	}
	return sink->take(sink->context, row, err);
}

int database_run(struct store *store, const char *sql, const char *const *values, size_t count,
		 const struct row_sink *sink, struct error *err)
{
	return database_query(store, sql, values, count, sink ? deliver_row : NULL, (void *)sink,
			      err);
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

static int keep_first(void *out, struct json_object *row, UNUSED struct error *err)
{
	struct json_object **first = out;

	if (!*first)
		*first = json_object_get(row);
	return 0;
}

int database_one(struct store *store, const char *sql, const char *const *values, size_t count,
		 struct json_object **out, struct error *err)
{
	*out = NULL;
	return database_run(store, sql, values, count, &(struct row_sink){ keep_first, out }, err);
}

static int check_header(void *context, struct json_object *row, struct error *err)
{
	struct store *store = context;
	uint64_t version = json_number(row, "user_version");

	/* A campaign that was killed while it planned leaves an empty database. */
	store->has_plan = json_number(row, "tables") > 0;
	if (store->has_plan && json_number(row, "application_id") != APPLICATION_ID)
		return error_set(err, "%s is not a sysfault campaign", store->path);
	if (version <= STORE_VERSION)
		return 0;
	error_fill(err, EINVAL, "%s has format version %d, and this sysfault reads up to %d",
		   store->path, (int)version, STORE_VERSION);
	return error_hint(err, "upgrade sysfault");
}

/* SQLite takes a file system that has no locks for a busy one, which it would be for ever. */
static int wait_for_lock(UNUSED void *context, int waits)
{
	return errno != ENOLCK && waits < BUSY_MS / BUSY_STEP_MS && sqlite3_sleep(BUSY_STEP_MS);
}

static int connect_database(struct store *store, int flags, struct error *err)
{
	const struct row_sink sink = { check_header, store };

	if (sqlite3_open_v2(store->path, &store->db, flags, NULL) != SQLITE_OK)
		return database_fail(store, err);
	sqlite3_busy_handler(store->db, wait_for_lock, NULL);
	return database_run(store,
			    "SELECT application_id, user_version, (SELECT count(*) FROM "
			    "sqlite_master) AS tables"
			    " FROM pragma_application_id, pragma_user_version",
			    NULL, 0, &sink, err);
}

static void finalize(void *statement)
{
	sqlite3_finalize(statement);
}

static void disconnect(struct store *store)
{
	map_free(&store->statements, finalize);
	sqlite3_close(TAKE(store->db));
}

static struct store *new_store(const char *directory)
{
	struct store *store = NEW(struct store);

	/* With "./", SQLite cannot take a name that starts with "file:" for a URI. */
	store->path = xformat("%s%s/" STORE_FILE, after_prefix(directory, "file:") ? "./" : "",
			      directory);
	store->directory = xstrdup(directory);
	store->lock = -1;
	store->next_trial = 1;
	return store;
}

/* A reader works on a temporary copy, so that however slow it is, it never holds up a campaign. */
static int switch_to_copy(struct store *store, struct error *err)
{
	sqlite3 *copy = NULL;

	sqlite3_open("", &copy);

	sqlite3_backup *backup = sqlite3_backup_init(xcheck(copy), "main", store->db, "main");
	int code = backup ? sqlite3_backup_step(backup, -1) : SQLITE_ERROR;

	sqlite3_backup_finish(backup);
	disconnect(store);
	store->db = copy;
	return code == SQLITE_DONE
		       ? 0
		       : error_code(err, EIO, "%s: %s", store->path, sqlite3_errstr(code));
}

int store_open_read(const char *directory, struct store **out, struct error *err)
{
	AUTO(store_close_at) struct store *store = new_store(directory);

	if (access(store->path, R_OK) < 0) {
		error_fill_errno(err, "%s is not a campaign folder: " STORE_FILE, directory);
		return error_hint(err, "give the folder that `sysfault campaign -o` wrote");
	}
	/* Writable where that is allowed, for SQLite to undo a commit that a kill cut short. */
	if (connect_database(store, SQLITE_OPEN_READWRITE, err) < 0)
		return -1;
	if (!store->has_plan)
		return error_set(err, "the campaign in %s has not planned its trials yet",
				 directory);
	*out = TAKE(store);
	return 0;
}

int store_open_snapshot(const char *directory, struct store **out, struct error *err)
{
	AUTO(store_close_at) struct store *store = NULL;

	if (store_open_read(directory, &store, err) < 0 || switch_to_copy(store, err) < 0)
		return -1;
	*out = TAKE(store);
	return 0;
}

/* Not flock: the workers would inherit that, and hold it after a kill. */
static int lock_dir(struct store *store, struct error *err)
{
	AUTO_FREE char *path = xformat("%s/" LOCK_FILE, store->directory);
	AUTO_FD int lock = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);

	if (lock < 0)
		return error_sys(err, "cannot write to %s", store->directory);
	if (lockf(lock, F_TLOCK, 0) < 0 && (errno == EACCES || errno == EAGAIN))
		return error_code(err, EBUSY, "another campaign is running in %s",
				  store->directory);
	store->lock = TAKE_FD(lock);
	return 0;
}

int store_open_write(const char *directory, struct store **out, struct error *err)
{
	AUTO(store_close_at) struct store *store = new_store(directory);

	store->made_dir = access(directory, F_OK) < 0;
	if (dir_make(directory, err) < 0 || lock_dir(store, err) < 0)
		return -1;
	if (access(store->path, F_OK) == 0 &&
	    connect_database(store, SQLITE_OPEN_READWRITE, err) < 0)
		return -1;
	*out = TAKE(store);
	return 0;
}

bool store_has_plan(const struct store *store)
{
	return store->has_plan;
}

int database_begin(struct store *store, struct error *err)
{
	return sqlite3_get_autocommit(store->db) ? database_exec(store, "BEGIN IMMEDIATE", err) : 0;
}

int store_flush(struct store *store, struct error *err)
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
	return clock_now() - store->flushed_ns < FLUSH_INTERVAL ? 0 : store_flush(store, err);
}

int store_begin_plan(struct store *store, struct error *err)
{
	AUTO_FREE char *header = xformat("PRAGMA application_id = %d; PRAGMA user_version = %d",
					 APPLICATION_ID, STORE_VERSION);

	if ((!store->db &&
	     connect_database(store, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, err) < 0) ||
	    database_begin(store, err) < 0 || database_exec(store, schema, err) < 0)
		return -1;
	return database_exec(store, header, err);
}

void store_close(struct store *store)
{
	AUTO_FREE char *lock = xformat("%s/" LOCK_FILE, store->directory);

	disconnect(store);
	if (store->lock >= 0 && !store->has_plan)
		unlink(lock);
	if (store->made_dir)
		rmdir(store->directory);
	fd_close(&store->lock);
	free(store->directory);
	free(store->path);
	free(store);
}
