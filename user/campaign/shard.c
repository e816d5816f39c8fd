#include "campaign/shard.h"

#include "base/file.h"
#include "base/number.h"
#include "base/path.h"
#include "campaign/manifest.h"
#include "store/merge.h"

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
	AUTO_JSON struct json_object *value = NULL;

	if (store_get(store, "shard", &value, err) < 0)
		return -1;
	*out = (struct shard){ json_number(value, "index"), json_number(value, "count") };
	return 0;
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
	return error_hint(err, "each shard has a folder of its own; give another with -o");
}

int shard_mark(struct store *store, const struct campaign_settings *settings, struct error *err)
{
	AUTO_JSON struct json_object *value = json_new_object();

	json_put_u64(value, "index", settings->schedule.shard.index);
	json_put_u64(value, "count", settings->schedule.shard.count);
	return settings->schedule.shard.count ? store_set(store, "shard", value, err) : 0;
}

static int check_lender(struct store *lender, const char *directory,
			const struct campaign_settings *settings, struct error *err)
{
	AUTO_JSON struct json_object *stored = NULL;
	struct campaign_settings there = *settings;

	there.directory = directory;
	if (store_get(lender, "campaign", &stored, err) < 0)
		return -1;
	if (manifest_check(stored, &there, err) < 0)
		return error_hint(err, "a plan serves only the command and options that made it");
	return 0;
}

static int borrow(struct store *store, const char *directory,
		  const struct campaign_settings *settings, struct error *err)
{
	AUTO(store_close_at) struct store *lender = NULL;

	if (store_open_snapshot(directory, &lender, err) < 0 ||
	    check_lender(lender, directory, settings, err) < 0 ||
	    merge_plan(store, lender, err) < 0 || shard_mark(store, settings, err) < 0)
		return -1;
	settings->say("taking the plan from %s", directory);
	return store_end_plan(store, err);
}

static bool is_fellow(const char *directory, const struct campaign_settings *settings)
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
	       check_lender(store, directory, settings, &ignored) == 0;
}

int shard_copy_plan(struct store *store, const struct campaign_settings *settings, int *turn,
		    struct error *err)
{
	if (settings->schedule.plan_from)
		return borrow(store, settings->schedule.plan_from, settings, err);
	if (settings->schedule.shard.count < 2)
		return 0;
	AUTO_FREE char *own = path_absolute(settings->directory);
	AUTO_FREE char *parent = path_join(own, "..");
	AUTO(strings_free) struct strings names = { 0 };

	/* Where folders cannot be locked, two shards may each plan; merge then compares the plans.
	 */
	*turn = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	flock(*turn, LOCK_EX);
	dir_list(AT_FDCWD, parent, &names);
	VEC_EACH(name, &names) {
		AUTO_FREE char *directory = path_join(parent, *name);

		if (strcmp(directory, own) != 0 && is_fellow(directory, settings))
			return borrow(store, directory, settings, err);
	}
	settings->say("making the plan; shards in the folders beside this one will share it, and "
		      "others need --plan-from");
	return 0;
}

void shard_unlock(int *turn)
{
	/* Closing is not enough while a process that we forked has the descriptor too. */
	if (*turn >= 0)
		flock(*turn, LOCK_UN);
	fd_close(turn);
}
