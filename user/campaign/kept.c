#include "campaign/kept.h"

#include "base/atomic_file.h"
#include "base/file.h"
#include "base/path.h"
#include "base/tree.h"
#include "campaign/directory.h"
#include "sources/registry.h"

#include <errno.h>
#include <unistd.h>

#define GOLDEN "golden"

static bool has_entry(const char *directory, const char *name)
{
	AUTO_FREE char *path = path_join(directory, name);

	return faccessat(AT_FDCWD, path, F_OK, AT_SYMLINK_NOFOLLOW) == 0;
}

static int check_name(const char *directory, struct error *err)
{
	AUTO_FREE char *kept = directory_kept_path(directory);

	if (!has_entry(kept, ".") || directory_has_kept(directory))
		return 0;
	error_fill(err, EEXIST, "--keep: %s exists, and is not of a campaign", kept);
	return error_hint(err, "move it away, or give another directory with -o");
}

int kept_check(const struct campaign_settings *settings, struct error *err)
{
	return settings->target->keep.count ? check_name(settings->directory, err) : 0;
}

static int make(const char *kept, struct error *err)
{
	AUTO_FREE char *mark = path_join(kept, KEPT_MARK);

	return dir_make(kept, err) < 0 ? -1 : file_replace(mark, "", 0, err);
}

int kept_open(const struct campaign_settings *settings, struct campaign_resources *resources,
	      struct error *err)
{
	if (!settings->target->keep.count)
		return 0;
	resources->env.kept = resources->kept = directory_kept_path(settings->directory);
	return make(resources->kept, err);
}

static int check_result(UNUSED void *context, UNUSED const struct task *task,
			struct task_result *result, struct error *err)
{
	return task_result_check(result, err);
}

int kept_add_golden(const struct campaign_settings *settings, struct campaign_resources *resources,
		    struct error *err)
{
	const struct trial_source_ops *source = source_of_campaign(settings->kind);
	size_t count = source->only_workload ? 1 : settings->target->workloads.count;
	AUTO(tasks_free) struct tasks tasks = { 0 };

	for (size_t i = 0; resources->kept && i < count; i++)
		*VEC_ADD(&tasks.list) = (struct task){
			TASK_CHECK,
			{ .source = xstrdup(source->name), .workload = i },
			.keep_as = i ? xformat(GOLDEN ".%zu", i + 1) : xstrdup(GOLDEN),
		};
	if (!tasks.list.count || has_entry(resources->kept, GOLDEN))
		return 0;
	if (pool_run_all(&resources->pool, &tasks, (struct task_feed){ .done = check_result },
			 err) < 0)
		return -1;
	if (!has_entry(resources->kept, GOLDEN))
		settings->log("warning: a run with no fault writes no file that --keep matches; a "
			      "* does not match a /");
	return 0;
}

int kept_merge(const char *directory, const char *shard, struct error *err)
{
	AUTO_FREE char *from = directory_kept_path(shard);
	AUTO_FREE char *to = directory_kept_path(directory);
	AUTO(strings_free) struct strings names = { 0 };

	if (dir_list(AT_FDCWD, from, &names) < 0 && errno != ENOENT && errno != ENOTDIR)
		return error_sys(err, "cannot read %s", from);
	if (strings_find(&names, KEPT_MARK) < 0)
		return 0;
	if (check_name(directory, err) < 0 || make(to, err) < 0)
		return -1;
	/* Several shards may have run one trial, and two runs must not be mixed. */
	VEC_EACH(name, &names) {
		AUTO_FREE char *source = path_join(from, *name);
		AUTO_FREE char *copy = path_join(to, *name);

		if (!has_entry(to, *name) && tree_copy(source, copy, err) < 0) {
			tree_remove(copy); /* or the next merge would take it for complete */
			return -1;
		}
	}
	return 0;
}
