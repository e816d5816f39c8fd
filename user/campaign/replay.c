#include "campaign/replay.h"

#include "base/path.h"
#include "campaign/finding_name.h"
#include "campaign/inputs.h"
#include "campaign/manifest.h"
#include "campaign/plan.h"
#include "campaign/results.h"
#include "sandbox/extract.h"
#include "sources/registry.h"
#include "store/read.h"
#include "store/settings.h"
#include "trial/debug.h"

#include <errno.h>

void replay_free(struct replay *replay)
{
	free(replay->target_name);
	trial_result_free(&replay->stored);
	trial_result_free(&replay->result);
	free(replay->changed);
}

static int find_trial(struct store *store, const char *directory, const char *id, struct task *task,
		      struct trial_result *stored, struct error *err)
{
	if (result_named(store, directory, id, stored, err) < 0)
		return -1;
	task->kind = TASK_REPLAY;
	task->verdict = stored->verdict;
	return store_load_trial(store, stored->id, &task->spec, err);
}

static int keep_result(void *out, UNUSED const struct task *task, struct task_result *result,
		       struct error *err)
{
	*(struct trial_result *)out = result->trial;
	result->trial = (struct trial_result){ 0 };
	return task_result_check(result, err);
}

static int run_task(const struct campaign_settings *settings, struct store *store,
		    struct tasks *tasks, struct trial_result *out, struct error *err)
{
	AUTO(resources_close) struct campaign_resources resources = { 0 };
	AUTO(fault_set_free) struct fault_set faults = { 0 };
	struct plan_needs needs = { 0 };

	resources_open(&resources, settings);
	if (plan_restore_needs(store, &resources.env, &needs, err) < 0 ||
	    fault_set_parse(&tasks->list.items[0].spec, &faults, err) < 0)
		return -1;
	/* Only this trial's calls, since each costs time to attach to. */
	needs.calls = ruleset_calls(&faults.rules);
	if (resources_load_engine(&resources, &needs, err) < 0 ||
	    resources_start_workers(&resources, err) < 0)
		return -1;
	return pool_run_all(&resources.pool, tasks,
			    (struct task_feed){ .done = keep_result, .context = out }, err);
}

static int find_changes(struct store *store, const struct manifest *manifest,
			const struct target *target, char **out, struct error *err)
{
	AUTO(input_files_free) struct input_files recorded = { 0 };
	AUTO(input_changes_free) struct input_changes changes = { 0 };

	if (store_get(store, SETTING_INPUTS, &input_files_codec, &recorded, err) < 0)
		return -1;
	inputs_compare(target, &recorded, &changes);
	*out = input_changes_text(&changes);
	if (!*out && manifest_program_changed(manifest, target))
		*out = xformat("%s has changed", target->argv.items[0]);
	return 0;
}

static bool missed_a_fault(const struct replay *replay)
{
	const struct trial_result *stored = &replay->stored, *result = &replay->result;

	for (size_t i = 0; i < stored->hits.count && i < result->hits.count; i++)
		if (stored->hits.items[i].fired && !result->hits.items[i].fired)
			return true;
	return stored->fired && !result->fired;
}

int campaign_replay(const char *directory, const char *id, struct replay_options options,
		    struct replay *out, struct error *err)
{
	struct campaign_settings settings = { .directory = directory, .workers = 1 };
	AUTO(store_close_at) struct store *store = NULL;
	AUTO(manifest_free) struct manifest manifest = { 0 };
	AUTO(target_free) struct target target = { 0 };
	AUTO(tasks_free) struct tasks tasks = { 0 };
	struct task *task = VEC_ADD(&tasks.list);
	const struct trial_source_ops *source = NULL;

	if (store_open_snapshot(directory, &store, err) < 0 ||
	    store_manifest(store, &manifest, err) < 0 ||
	    find_trial(store, directory, id, task, &out->stored, err) < 0 ||
	    !(source = source_require(task->spec.source, err)) ||
	    manifest_restore(&manifest, &target, &settings, err) < 0)
		return -1;
	if (options.extract && extract_check(options.extract, err) < 0)
		return -1;
	task->extract = options.extract ? path_absolute(options.extract) : NULL;
	if (options.engine && !source->policy->ptrace_only)
		settings.engine = *options.engine;
	if (options.debug && trial_check_debuggable(&target, &task->spec, err) < 0)
		return -1;
	if (options.debug) {
		task->kind = TASK_DEBUG;
		settings.engine = ENGINE_PTRACE;
	}
	if (run_task(&settings, store, &tasks, &out->result, err) < 0)
		return -1;
	AUTO(symbols_free_at) struct symbols *symbols = symbols_new(target.root);

	trial_result_symbolize(symbols, &out->result);
	out->target_name = xstrdup(target.name);
	return missed_a_fault(out) ? find_changes(store, &manifest, &target, &out->changed, err)
				   : 0;
}

int replay_check_triggered(const struct replay *replay, struct error *err)
{
	if (!missed_a_fault(replay) || trial_result_is_finding(&replay->result))
		return 0;
	error_fill(err, ESTALE,
		   "a fault that fired in the campaign did not fire now, so this replay shows "
		   "nothing: %s",
		   replay->changed ? replay->changed : "the target took another path this time");
	return error_hint(
		err, "%s",
		replay->changed
			? "a site is a code address, which a rebuild moves; `sysfault recheck` "
			  "finds a finding's sites again, and a campaign with --fresh finds all"
			: "replay it again, or run the campaign again with --fresh");
}
