#include "campaign/directory.h"

#include "base/file.h"
#include "base/path.h"
#include "base/tree.h"
#include "store/store.h"

#include <fcntl.h>
#include <unistd.h>

#define KEPT_DIRECTORY "kept"

static bool is_own_name(const char *name)
{
	return after_prefix(name, "campaign.") || after_prefix(name, "report.") ||
	       after_prefix(name, "shard.") || after_prefix(name, "slurm.");
}

bool directory_holds_only_campaign(const char *directory)
{
	AUTO(strings_free) struct strings names = { 0 };

	if (dir_list(AT_FDCWD, directory, &names) < 0)
		return false;
	VEC_EACH(name, &names)
		if (!is_own_name(*name) &&
		    !(strcmp(*name, KEPT_DIRECTORY) == 0 && directory_has_kept(directory)))
			return false;
	return true;
}

static bool has_file(const char *directory, const char *name)
{
	AUTO_FREE char *path = path_join(directory, name);

	return access(path, F_OK) == 0;
}

char *directory_kept_path(const char *directory)
{
	AUTO_FREE char *absolute = path_absolute(directory);

	return path_join(absolute, KEPT_DIRECTORY);
}

bool directory_has_kept(const char *directory)
{
	AUTO_FREE char *kept = directory_kept_path(directory);

	return has_file(kept, KEPT_MARK);
}

static bool has_store(const char *directory)
{
	return has_file(directory, STORE_FILE) || has_file(directory, STORE_LOCK_FILE);
}

bool path_belongs_to_campaign(const char *path)
{
	for (const char *slash = path; (slash = strchr(slash, '/')); slash++) {
		const char *rest = after_prefix(slash + 1, KEPT_DIRECTORY);
		bool is_kept = rest && (!*rest || *rest == '/');
		AUTO_FREE char *parent =
			is_kept || is_own_name(slash + 1) ? xstrndup(path, slash + 1 - path) : NULL;

		if (parent && (is_kept ? directory_has_kept(parent) : has_store(parent)))
			return true;
	}
	return has_store(path) && directory_holds_only_campaign(path);
}

static void remove_files(const char *directory, const char *const *names)
{
	for (; *names; names++) {
		AUTO_FREE char *path = xformat("%s/%s", directory, *names);

		unlink(path);
	}
}

static void remove_kept(const char *directory)
{
	AUTO_FREE char *kept = directory_kept_path(directory);

	if (directory_has_kept(directory))
		tree_remove(kept);
}

void directory_remove_results(const char *directory)
{
	AUTO(strings_free) struct strings names = { 0 };

	AUTO_FREE char *absolute = path_absolute(directory);

	remove_files(directory, (const char *[]){ "report.html", NULL });
	remove_kept(directory);
	/* Without this script, files with the following names are the user's. */
	if (!has_file(absolute, "slurm.shard.sh"))
		return;
	remove_files(directory, (const char *[]){ "report.txt", NULL });
	dir_list(AT_FDCWD, directory, &names);
	VEC_EACH(name, &names) {
		AUTO_FREE char *shard = xformat("%s/%s", directory, *name);

		if (!after_prefix(*name, "shard."))
			continue;
		remove_files(shard, (const char *[]){ STORE_FILE, STORE_FILE "-journal",
						      "report.html", NULL });
		remove_kept(shard);
	}
}
