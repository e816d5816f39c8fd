#include "store/store.h"

#include "base/file.h"
#include "store/migrate_v1.h"
#include "store/recover.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define BUSY_MS 60000
#define BUSY_STEP_MS 10

static int check_header(void *context, sqlite3_stmt *row, struct error *err)
{
	struct store *store = context;
	uint64_t version = store->version = row_u64(row, 1);

	/* A campaign that was killed while it planned leaves an empty database. */
	store->has_plan = row_u64(row, 2) > 0;
	if (store->has_plan && row_u64(row, 0) != STORE_APPLICATION_ID)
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

static int read_header(struct store *store, struct error *err)
{
	return QUERY(store, check_header, store, err,
		     "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)"
		     " FROM pragma_application_id, pragma_user_version");
}

static int connect_database(struct store *store, int flags, struct error *err)
{
	if (sqlite3_open_v2(store->path, &store->db, flags, NULL) != SQLITE_OK)
		return database_fail(store, err);
	sqlite3_busy_handler(store->db, wait_for_lock, NULL);
	return read_header(store, err);
}

static int connect_read_only(struct store *store, struct error *err)
{
	if (connect_database(store, SQLITE_OPEN_READONLY, err) == 0)
		return 0;
	if (sqlite3_extended_errcode(store->db) != SQLITE_READONLY_ROLLBACK)
		return -1;
	database_disconnect(store);
	err->hint[0] = '\0';
	return recover_copy(store->path, &store->db, err) < 0 ? -1 : read_header(store, err);
}

static bool is_outdated(const struct store *store)
{
	return store->has_plan && store->version < STORE_VERSION;
}

static int migrate(struct store *store, struct error *err)
{
	return is_outdated(store) ? migrate_from_v1(store, err) : 0;
}

/* Nothing may reach the file before a commit, since the campaign may yet be refused. */
static int migrate_in_place(struct store *store, struct error *err)
{
	if (is_outdated(store) && database_exec(store, "PRAGMA cache_spill = OFF", err) < 0)
		return -1;
	return migrate(store, err);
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

static int switch_to_copy(struct store *store, struct error *err)
{
	sqlite3 *copy = NULL;

	sqlite3_open("", &copy);

	sqlite3_backup *backup = sqlite3_backup_init(xcheck(copy), "main", store->db, "main");
	int code = backup ? sqlite3_backup_step(backup, -1) : SQLITE_ERROR;

	sqlite3_backup_finish(backup);
	database_disconnect(store);
	store->db = copy;
	return code == SQLITE_DONE
		       ? 0
		       : error_code(err, EIO, "%s: %s", store->path, sqlite3_errstr(code));
}

static int open_for_reading(const char *directory, bool as_copy, struct store **out,
			    struct error *err)
{
	AUTO(store_close_at) struct store *store = new_store(directory);

	if (access(store->path, R_OK) < 0) {
		error_fill_errno(err, "%s is not a campaign directory: " STORE_FILE, directory);
		return error_hint(err, "give the directory that `sysfault campaign -o` wrote");
	}
	if (connect_read_only(store, err) < 0)
		return -1;
	if (!store->has_plan)
		return error_set(err, "the campaign in %s has not planned its trials yet",
				 directory);
	if ((as_copy || is_outdated(store)) &&
	    (switch_to_copy(store, err) < 0 || migrate(store, err) < 0))
		return -1;
	*out = TAKE(store);
	return 0;
}

int store_open_snapshot(const char *directory, struct store **out, struct error *err)
{
	return open_for_reading(directory, true, out, err);
}

int store_open_read(const char *directory, struct store **out, struct error *err)
{
	return open_for_reading(directory, false, out, err);
}

/* Not flock: the workers would inherit that, and hold it after a kill. */
static int lock_dir(struct store *store, struct error *err)
{
	AUTO_FREE char *path = xformat("%s/" STORE_LOCK_FILE, store->directory);
	AUTO_FD int lock = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);

	if (lock < 0)
		return error_sys(err, "cannot write to %s", store->directory);
	if (lockf(lock, F_TLOCK, 0) < 0 && (errno == EACCES || errno == EAGAIN))
		return error_code(err, EBUSY, "another campaign is running in %s",
				  store->directory);
	store->lock = TAKE_FD(lock);
	return 0;
}

int store_open_write(const char *directory, bool fresh, struct store **out, struct error *err)
{
	AUTO(store_close_at) struct store *store = new_store(directory);

	store->made_dir = access(directory, F_OK) < 0;
	if (dir_make(directory, err) < 0 || lock_dir(store, err) < 0)
		return -1;
	if (!fresh && access(store->path, F_OK) == 0 &&
	    (connect_database(store, SQLITE_OPEN_READWRITE, err) < 0 ||
	     migrate_in_place(store, err) < 0))
		return -1;
	*out = TAKE(store);
	return 0;
}

bool store_has_plan(const struct store *store)
{
	return store->has_plan;
}

/* SQLite would play a journal that was left behind into the new database. */
static int create_database(struct store *store, struct error *err)
{
	AUTO_FREE char *journal = xformat("%s-journal", store->path);

	if ((unlink(store->path) < 0 && errno != ENOENT) ||
	    (unlink(journal) < 0 && errno != ENOENT))
		return error_sys(err, "cannot replace %s", store->path);
	return connect_database(store, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, err);
}

int store_begin_plan(struct store *store, struct error *err)
{
	AUTO_FREE char *header = xformat("PRAGMA application_id = %d; PRAGMA user_version = %d",
					 STORE_APPLICATION_ID, STORE_VERSION);

	if ((!store->db && create_database(store, err) < 0) || database_begin(store, err) < 0 ||
	    database_exec(store, SETTINGS_SCHEMA TRIALS_SCHEMA, err) < 0)
		return -1;
	return database_exec(store, header, err);
}

int store_end_plan(struct store *store, struct error *err)
{
	store->has_plan = database_commit(store, err) == 0;
	return store->has_plan ? 0 : -1;
}

int store_flush(struct store *store, struct error *err)
{
	return database_commit(store, err);
}

void store_close(struct store *store)
{
	AUTO_FREE char *lock = xformat("%s/" STORE_LOCK_FILE, store->directory);

	database_disconnect(store);
	if (store->lock >= 0 && !store->has_plan)
		unlink(lock);
	if (store->made_dir)
		rmdir(store->directory);
	fd_close(&store->lock);
	free(store->directory);
	free(store->path);
	free(store);
}
