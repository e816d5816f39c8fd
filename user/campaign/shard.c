#include "campaign/shard.h"

#include "base/file.h"
#include "base/number.h"
#include "base/path.h"
#include "campaign/initial_runs.h"
#include "campaign/manifest.h"
#include "store/merge.h"
#include "store/settings.h"

#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

int shard_parse(const char *text, struct shard *out, struct error *err)
{
	const char *slash = strchr(text, '/');

	if (!slash)
		return error_set(err, "\"%s\" is not I/N, such as 1/4", text);
	AUTO_FREE char *index = xstrndup(text, slash - text);

	if (parse_decimal(slash + 1, 1, MAX_SHARDS, &out->count, err) < 0 ||
	    parse_decimal(index, 1, out->count, &out->index, err) < 0)
		return error_hint(err, "shards count from 1: 1/4, 2/4, 3/4 and 4/4");
	return 0;
}

int shard_of(struct store *store, struct shard *out, struct error *err)
{
	*out = (struct shard){ 0 };
	return store_get(store, SETTING_SHARD, &shard_codec, out, err);
}

int shard_check(struct store *store, const struct campaign_settings *settings, struct error *err)
{
	const struct shard *wanted = &settings->schedule.shard;
	struct shard held;

	if (shard_of(store, &held, err) < 0)
		return -1;
	if (held.index == wanted->index && held.count == wanted->count)
		return 0;
	if (held.count)
		error_fill(err, EEXIST, "%s holds shard %" PRIu64 "/%" PRIu64, settings->directory,
			   held.index, held.count);
	else
		error_fill(err, EEXIST, "%s holds a whole campaign", settings->directory);
	return error_hint(err, "each shard has a directory of its own; give another with -o");
}

int shard_mark(struct store *store, const struct campaign_settings *settings, struct error *err)
{
	const struct shard *shard = &settings->schedule.shard;

	return shard->count ? store_set(store, SETTING_SHARD, &shard_codec, shard, err) : 0;
}

static int copy_plan(struct store *store, const char *directory,
		     const struct campaign_settings *settings, struct campaign_resources *resources,
		     struct error *err)
{
	AUTO(store_close_at) struct store *from = NULL;
	AUTO(input_files_free) struct input_files unrecorded = { 0 };

	if (store_open_snapshot(directory, &from, err) < 0)
		return -1;
	if (manifest_check(from, directory, settings, err) < 0)
		return error_hint(err, "a plan serves only the command and options that made it");
	if (initial_runs_check_inputs(settings, resources, from, directory, &unrecorded, err) < 0)
		return err->code == ESTALE ? error_hint(err, "make that plan again, with --fresh")
					   : -1;
	if (merge_plan(store, from, err) < 0 || shard_mark(store, settings, err) < 0 ||
	    (unrecorded.host &&
	     store_set(store, SETTING_INPUTS, &input_files_codec, &unrecorded, err) < 0))
		return -1;
	settings->log("taking the plan from %s", directory);
	return store_end_plan(store, err);
}

static bool is_sibling_shard(const char *directory, const struct campaign_settings *settings)
{
	const struct shard *ours = &settings->schedule.shard;
	AUTO(store_close_at) struct store *store = NULL;
	struct error ignored;
	struct shard theirs;
	struct stat info;

	return stat(directory, &info) == 0 && info.st_uid == geteuid() &&
	       store_open_read(directory, &store, &ignored) == 0 &&
	       shard_of(store, &theirs, &ignored) == 0 && theirs.count == ours->count &&
	       theirs.index != ours->index &&
	       manifest_check(store, directory, settings, &ignored) == 0;
}

int shard_copy_plan(struct store *store, const struct campaign_settings *settings,
		    struct campaign_resources *resources, int *lock_fd, struct error *err)
{
	if (settings->schedule.plan_from)
		return copy_plan(store, settings->schedule.plan_from, settings, resources, err);
	if (settings->schedule.shard.count < 2)
		return 0;
	AUTO_FREE char *own = path_absolute(settings->directory);
	AUTO_FREE char *parent = path_join(own, "..");
	AUTO(strings_free) struct strings names = { 0 };

	/* Where directories cannot be locked, two shards may each plan; merge then compares the
	 * plans.
	 */
	*lock_fd = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	flock(*lock_fd, LOCK_EX);
	dir_list(AT_FDCWD, parent, &names);
	VEC_EACH(name, &names) {
		AUTO_FREE char *directory = path_join(parent, *name);

		if (strcmp(directory, own) == 0 || !is_sibling_shard(directory, settings))
			continue;
		if (copy_plan(store, directory, settings, resources, err) == 0)
			return 0;
		/* A shard that is out of date is of an earlier campaign. */
		if (err->code != ESTALE)
			return -1;
	}
	settings->log(
		"making the plan; shards in the directories beside this one will share it, and "
		"others need --plan-from");
	return 0;
}

void shard_unlock(int *lock_fd)
{
	/* Closing is not enough while a process that we forked has the descriptor too. */
	if (*lock_fd >= 0)
		flock(*lock_fd, LOCK_UN);
	fd_close(lock_fd);
}
