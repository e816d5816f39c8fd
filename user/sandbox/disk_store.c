#include "sandbox/disk_store.h"

#include "base/file.h"
#include "base/janitor.h"
#include "base/optional.h"
#include "base/path.h"
#include "base/tree.h"

#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#define REMOVE_TRIES 100
#define REMOVE_PAUSE_US 20000

bool takes_user_xattrs(int directory)
{
	AUTO_FD int fd = openat(directory, ".", O_RDONLY | O_CLOEXEC);

	return fsetxattr(fd, "user.sysfault", "", 0, 0) == 0;
}

/* An overlay refuses a network file system, or another overlay, as its upper layer. */
static bool will_do(const char *directory, const struct strings *avoided)
{
	struct statfs system;

	VEC_EACH(other, avoided)
		if (path_is_under(directory, *other))
			return false;
	return access(directory, W_OK | X_OK) == 0 && statfs(directory, &system) == 0 &&
	       (system.f_type == EXT4_SUPER_MAGIC || system.f_type == XFS_SUPER_MAGIC ||
		system.f_type == BTRFS_SUPER_MAGIC || system.f_type == F2FS_SUPER_MAGIC);
}

char *disk_store_place(const struct strings *avoided)
{
	AUTO_FREE char *cache = xformat("%s/.cache", or_empty(getenv("HOME")));
	const char *const places[] = { getenv("TMPDIR"), "/var/tmp", cache };

	for (size_t i = 0; i < COUNT_OF(places); i++) {
		AUTO_FREE char *real = places[i] ? realpath(places[i], NULL) : NULL;

		if (real && will_do(real, avoided))
			return TAKE(real);
	}
	return NULL;
}

/* The processes of a run outlive a killed worker by a moment, and may still make files. */
static void remove_store(const void *path)
{
	tree_remove(path);
	for (int tries = 0; tries < REMOVE_TRIES && access(path, F_OK) == 0; tries++) {
		usleep(REMOVE_PAUSE_US);
		tree_remove(path);
	}
}

int disk_store_open(struct disk_store *store, const char *place, struct error *err)
{
	AUTO_FREE char *path = path_join(place, "sysfault-XXXXXX");

	if (!mkdtemp(path))
		return error_sys(err, "cannot make a directory for the sandbox in %s", place);
	store->path = TAKE(path);
	store->janitor = janitor_start(remove_store, store->path);
	return store->janitor < 0
		       ? error_sys(err, "cannot start the process that removes %s", store->path)
		       : 0;
}

int disk_store_next_run(struct disk_store *store, struct error *err)
{
	if (store->run)
		tree_remove(store->run);
	free(store->run);
	store->run = xformat("%s/%u", store->path, store->runs++);
	return dir_make(store->run, err);
}

uint64_t disk_store_usage(int run)
{
	AUTO_FREE char *path = xformat("/proc/self/fd/%d/.", run);
	AUTO(tree_close) FTS *tree = tree_open(path);
	uint64_t bytes = 0;

	for (const FTSENT *entry = NULL; tree && (entry = fts_read(tree));) {
		const struct stat *info = entry->fts_statp;

		if (entry->fts_info == FTS_F && info->st_nlink)
			bytes += (uint64_t)info->st_blocks * S_BLKSIZE / info->st_nlink;
	}
	return bytes;
}

void disk_store_close(struct disk_store *store)
{
	if (store->path)
		remove_store(store->path);
	janitor_dismiss(&store->janitor);
	free(TAKE(store->path));
	free(TAKE(store->run));
}
