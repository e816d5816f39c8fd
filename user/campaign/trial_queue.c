#include "campaign/trial_queue.h"

#include "base/progress.h"
#include "campaign/suspects.h"
#include "sources/registry.h"
#include "store/read.h"
#include "trial/description.h"

#include <inttypes.h>
#include <sys/param.h>

/* What confirming a finding takes, in runs of its trial: with longer timeouts, and under strace. */
#define CONFIRMATION_RUNS 5

struct id_queue {
	struct trial_ids ids;
	size_t taken;
};

struct trial_queue {
	const struct campaign_settings *settings;
	const struct results *results;
	/* Follow-ups go first. They are few, and finish what their trial began whatever the budget.
	 */
	struct id_queue follow_ups, others;
	/* The trials that `others` uncover wait for them all, since any may change their faults. */
	struct trial_ids uncovered;
	size_t running;
	struct progress progress;
	uint64_t start_ns;
	uint64_t reserve_ns; /* of the budget, for confirming what was found so far */
	struct suspects suspects;
	bool out_of_time;
};

static void trial_queue_free(struct trial_queue *queue)
{
	progress_clear(&queue->progress);
	VEC_FREE(&queue->follow_ups.ids.list);
	VEC_FREE(&queue->others.ids.list);
	VEC_FREE(&queue->uncovered.list);
	suspects_free(&queue->suspects);
}

static bool is_empty(const struct id_queue *queue)
{
	return queue->taken == queue->ids.list.count;
}

static int update_reserve(struct trial_queue *queue, struct error *err)
{
	uint64_t budget = queue->settings->schedule.budget_ns, once = 0;

	if (budget && store_unconfirmed_ns(queue->results->store, &once, err) < 0)
		return -1;
	queue->reserve_ns = MIN(once * CONFIRMATION_RUNS / queue->settings->workers, budget / 2);
	return 0;
}

/* One trial always runs, so that the same command always gets further. */
static bool has_time(const struct trial_queue *queue)
{
	uint64_t budget = queue->settings->schedule.budget_ns;

	return !budget || !queue->others.taken ||
	       clock_now() - queue->start_ns + queue->reserve_ns < budget;
}

static int next_trial(void *context, struct task *out, struct error *err)
{
	struct trial_queue *queue = context;

	if (is_empty(&queue->follow_ups) && is_empty(&queue->others) && !queue->running) {
		VEC_EACH(id, &queue->uncovered.list)
			*VEC_ADD(&queue->others.ids.list) = *id;
		queue->uncovered.list.count = 0;
	}
	struct id_queue *from = is_empty(&queue->follow_ups) ? &queue->others : &queue->follow_ups;

	if (is_empty(from))
		return 0;
	if (from == &queue->others && (queue->out_of_time |= !has_time(queue)))
		return 0;
	queue->running++;
	out->kind = TASK_TRIAL;
	out->index = from == &queue->others;
	return store_load_trial(queue->results->store, from->ids.list.items[from->taken++],
				&out->spec, err) < 0
		       ? -1
		       : 1;
}

static int store_trial(struct trial_queue *queue, const struct trial_spec *spec,
		       struct task_result *result, struct error *err)
{
	struct trial_ids added = { 0 };
	int status = results_store(queue->results, spec, &result->trial, &result->uncovered, &added,
				   err);

	VEC_EACH(id, &added.list) {
		bool follows = spec->follow_up && *id == spec->follow_up->id;

		*VEC_ADD(&(follows ? &queue->follow_ups.ids : &queue->uncovered)->list) = *id;
		queue->progress.total += !follows;
	}
	VEC_FREE(&added.list);
	if (status < 0 || !trial_result_is_finding(&result->trial))
		return status;
	suspects_add(&queue->suspects, source_require(spec->source, err),
		     queue->settings->target->name, &result->trial);
	return update_reserve(queue, err);
}

static int trial_done(void *context, const struct task *task, struct task_result *result,
		      struct error *err)
{
	struct trial_queue *queue = context;
	struct store *store = queue->results->store;

	queue->running--;
	if ((result->status == TASK_LEFT_OUT
		     ? store_leave_out(store, task->spec.id, result->message, err)
	     : result->status == TASK_FAILED
		     ? store_mark_failed(store, task->spec.id, result->message, err)
		     : store_trial(queue, &task->spec, result, err)) < 0)
		return -1;
	AUTO_FREE char *note = xformat("%" PRIu64 " suspect", queue->suspects.trials);

	suspects_print(&queue->suspects, queue->settings, &queue->progress);
	if (task->index)
		progress_step(&queue->progress, note);
	return 0;
}

static void announce(const struct campaign_settings *settings, const struct shard_work *work)
{
	const char *noun = describe_terms(source_of_campaign(settings->kind)->describe)->fault;

	if (work->finished)
		settings->log("resuming: %" PRIu64 " of %" PRIu64 " %ss were tried already",
			      work->finished, work->planned, noun);
	else
		settings->log("trying %" PRIu64 " %s%s, %" PRIu64 " at a time", work->planned, noun,
			      plural(work->planned), settings->workers);
}

int trial_queue_run(const struct campaign_settings *settings, struct pool *pool,
		    const struct results *results, uint64_t start_ns, bool *out_of_time,
		    struct error *err)
{
	AUTO(trial_queue_free)
	struct trial_queue queue = { settings, results, .start_ns = start_ns };
	struct shard_work work = { 0 };
	int status = store_shard_work(results->store, settings->schedule.shard, &work, err);

	VEC_EACH(id, &work.pending.list)
		*VEC_ADD(&(store_is_uncovered(*id) ? &queue.uncovered : &queue.others.ids)->list) =
			*id;
	uint64_t pending = work.pending.list.count;

	VEC_FREE(&work.pending.list);
	if (status < 0 || update_reserve(&queue, err) < 0)
		return -1;
	announce(settings, &work);
	progress_start(&queue.progress, "trials", work.finished, work.finished + pending);
	status = pool_run(pool, (struct task_feed){ next_trial, trial_done, &queue }, err);
	*out_of_time = queue.out_of_time;
	return status;
}
