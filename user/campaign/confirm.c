#include "campaign/confirm.h"

#include "base/progress.h"
#include "store/read.h"

#include <inttypes.h>

struct confirmation {
	const struct campaign_settings *settings;
	const struct results *results;
	struct progress progress;
	struct tasks tasks;
	struct map failed; /* by id: the trials that sysfault failed to rerun */
};

static void confirmation_free(struct confirmation *confirmation)
{
	progress_clear(&confirmation->progress);
	tasks_free(&confirmation->tasks);
	map_free(&confirmation->failed, NULL);
}

static void add_task(void *context, struct trial_result *stored)
{
	struct confirmation *confirmation = context;

	if (!map_get(&confirmation->failed, stored->id))
		*VEC_ADD(&confirmation->tasks.list) =
			(struct task){ TASK_CONFIRM,
				       { .id = stored->id },
				       .verdict = stored->verdict,
				       .evidence = TAKE(stored->evidence) };
}

static int load_tasks(struct confirmation *confirmation, struct error *err)
{
	struct store *store = confirmation->results->store;

	tasks_free(&confirmation->tasks);
	if (store_each_unconfirmed(store, (struct result_sink){ add_task, confirmation }, err) < 0)
		return -1;
	VEC_EACH(task, &confirmation->tasks.list) {
		uint64_t id = task->spec.id;

		task->spec.id = 0;
		if (store_load_trial(store, id, &task->spec, err) < 0)
			return -1;
	}
	return 0;
}

static int confirmed(void *context, const struct task *task, struct task_result *result,
		     struct error *err)
{
	struct confirmation *confirmation = context;
	AUTO(trial_result_free) struct trial_result stored = { 0 };

	progress_step(&confirmation->progress, NULL);
	if (result->status != TASK_DONE) {
		map_put(&confirmation->failed, task->spec.id, confirmation);
		progress_clear(&confirmation->progress);
		confirmation->settings->log("warning: trial %" PRIu64 " could not be confirmed: %s",
					    task->spec.id, result->message);
		return 0;
	}
	if (store_load_result(confirmation->results->store, task->spec.id, &stored, err) < 0)
		return -1;
	/* The finding's other trials were grouped without the stacks that the reruns have added. */
	if (result->trial.verdict == task->verdict)
		result->trial.finding = TAKE(stored.finding);
	strings_add_all(&result->trial.error_sites, &stored.error_sites);
	return results_store(confirmation->results, &task->spec, &result->trial, NULL, NULL, err);
}

int confirm_findings(const struct campaign_settings *settings, struct pool *pool,
		     const struct results *results, struct error *err)
{
	AUTO(confirmation_free) struct confirmation confirmation = { settings, .results = results };
	const struct task_feed feed = { .done = confirmed, .context = &confirmation };

	if (store_flush(results->store, err) < 0)
		return -1;
	for (bool first = true;; first = false) {
		if (load_tasks(&confirmation, err) < 0)
			return -1;
		size_t count = confirmation.tasks.list.count;

		if (!count)
			return 0;
		progress_clear(&confirmation.progress);
		if (first)
			settings->log("confirming %zu finding%s", count, plural(count));
		progress_start(&confirmation.progress, "confirming", 0, count);
		if (pool_run_all(pool, &confirmation.tasks, feed, err) < 0)
			return -1;
	}
}
