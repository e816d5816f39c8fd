#include "campaign/recheck_run.h"

#include "base/progress.h"
#include "campaign/results.h"
#include "sources/registry.h"
#include "store/lookup.h"
#include "trial/data.h"

/* A job that runs once more: to confirm its harm, or to give a race more chances. */
struct rerun {
	size_t job;
	enum task_kind kind;
	enum verdict verdict;
};

struct recheck_queue {
	struct store *store;
	struct symbols *symbols;
	struct recheck_jobs *jobs;
	struct recheck *out;
	size_t taken;
	VEC(struct rerun) reruns;
	struct map owners; /* by job: the finding that its unconfirmed harm belongs to */
	struct progress progress;
};

static void recheck_queue_free(struct recheck_queue *queue)
{
	progress_clear(&queue->progress);
	VEC_FREE(&queue->reruns);
	map_free(&queue->owners, NULL);
}

static struct rechecked *finding_of(const struct recheck_queue *queue, const struct old_trial *old)
{
	return &queue->out->findings.items[old->finding];
}

static int next_task(void *context, struct task *out, UNUSED struct error *err)
{
	struct recheck_queue *queue = context;

	while (queue->reruns.count || queue->taken < queue->jobs->list.count) {
		const struct rerun next =
			queue->reruns.count ? queue->reruns.items[--queue->reruns.count]
					    : (struct rerun){ queue->taken++, .kind = TASK_TRIAL };
		const struct job *job = queue->jobs->list.items[next.job];

		queue->progress.total = queue->jobs->list.count;
		if (next.kind == TASK_TRIAL)
			progress_step(&queue->progress, NULL);
		if (finding_of(queue, job->old)->status == RECHECK_STILL_THERE)
			continue;
		*out = (struct task){ next.kind, trial_spec_copy(&job->spec), next.verdict,
				      .index = next.job };
		return 1;
	}
	return 0;
}

/* Of an errorload's group of rules, only those that fired in the campaign have to. */
static bool has_fired(const struct job *job, const struct trial_result *result)
{
	const struct trial_result *old = &job->old->result;

	for (size_t i = 0; i < result->hits.count; i++)
		if (!result->hits.items[i].fired &&
		    (i >= old->hits.count || old->hits.items[i].fired))
			return false;
	return result->verdict != VERDICT_NOT_TRIGGERED && result->verdict != VERDICT_NOT_APPLIED;
}

static bool is_in_scope(const struct job *job, const struct trial_result *result)
{
	const struct trial_result *old = &job->old->result;

	if (job->scope == JOB_SAME_DATA)
		return verdict_is_about_data(result->verdict) &&
		       strcmp(or_empty(old->data.file), or_empty(result->data.file)) == 0;
	return job->scope == JOB_ANY_HARM || result->verdict == old->verdict;
}

/*
 * A lasting fault reaches other defects too. Harm belongs to the finding that a campaign would add
 * it to; and if that is none of the known ones, to the job's own.
 */
static struct rechecked *find_owner(const struct recheck_queue *queue, const struct job *job,
				    const struct trial_result *result, struct error *err)
{
	const struct trial_source_ops *source = source_require(job->spec.source, err);
	AUTO(strings_free) struct strings ids = { 0 };
	struct rechecked *own = finding_of(queue, job->old), *other = NULL;

	if (!source)
		return NULL;
	const struct finding_keys keys = source->finding_keys(result);

	if (store_findings_with_keys(queue->store, &keys, &ids, err) < 0)
		return NULL;
	VEC_EACH(finding, &queue->out->findings) {
		/* A crash's key is an address, which the rebuild has moved. */
		if (strings_find(&ids, finding->id) < 0 &&
		    !stacks_share_function(&finding->before.crash_stack, &result->crash_stack))
			continue;
		if (finding == own)
			return own;
		other = other ? other : finding;
	}
	return other ? other : own;
}

static void keep_harm(struct rechecked *finding, const struct trial_result *result)
{
	trial_result_free(&finding->now);
	codec_copy(&trial_result_codec, result, &finding->now);
}

/* The campaign has confirmed such harm already, and a busy machine does not cause it. */
static bool is_certain(const struct rechecked *finding, enum verdict verdict)
{
	return verdict == finding->before.verdict &&
	       (verdict == VERDICT_CRASH || verdict == VERDICT_SILENT_CORRUPTION ||
		verdict_is_about_data(verdict));
}

static int take_harm(struct recheck_queue *queue, const struct task *task,
		     struct trial_result *result, struct error *err)
{
	const struct job *job = queue->jobs->list.items[task->index];
	struct rechecked *own = finding_of(queue, job->old);

	if (job->stack.frames.count && job->spec.faults.count == 1) {
		backtrace_free(&result->stack);
		result->stack = backtrace_copy(&job->stack);
	}
	trial_result_symbolize(queue->symbols, result);

	/* Only a first run looks for the simpler trial by which a lasting fault is grouped. */
	struct rechecked *owner = task->kind == TASK_CONFIRM && result->verdict == task->verdict
					  ? map_get(&queue->owners, task->index)
					  : find_owner(queue, job, result, err);

	if (!owner)
		return -1;
	if (owner != own && job->proofs.count && !own->now.was_run)
		keep_harm(own, result);
	if (!owner->wanted || owner->status == RECHECK_STILL_THERE)
		return 0;
	if (result->confirmed || is_certain(owner, result->verdict)) {
		owner->status = RECHECK_STILL_THERE;
		keep_harm(owner, result);
		return 0;
	}
	map_put(&queue->owners, task->index, owner);
	*VEC_ADD(&queue->reruns) = (struct rerun){ task->index, TASK_CONFIRM, result->verdict };
	return 0;
}

static void take_proofs(struct recheck_queue *queue, const struct task *task, bool is_clean)
{
	const struct job *job = queue->jobs->list.items[task->index];

	finding_of(queue, job->old)->clean_trials +=
		is_clean && job->proofs.count && task->kind != TASK_REPLAY;
	VEC_EACH(index, &job->proofs) {
		struct proof *proof = &queue->jobs->proofs.items[*index];

		proof->fired = true;
		proof->harmed |= !is_clean;
		if (!is_clean || !proof->old->is_best || proof->repeated)
			continue;
		proof->repeated = true;
		*VEC_ADD(&queue->reruns) =
			(struct rerun){ task->index, TASK_REPLAY, proof->old->result.verdict };
	}
}

static int task_done(void *context, const struct task *task, struct task_result *result,
		     struct error *err)
{
	struct recheck_queue *queue = context;
	const struct job *job = queue->jobs->list.items[task->index];
	struct rechecked *finding = finding_of(queue, job->old);
	bool harms = trial_result_is_finding(&result->trial);

	if (result->status == TASK_LEFT_OUT)
		return 0;
	if (task_result_check(result, err) < 0)
		return error_wrap(err, "finding #%" PRIu64, finding->number);
	finding->trials += task->kind == TASK_TRIAL;
	if (has_fired(job, &result->trial))
		take_proofs(queue, task, !harms);
	if (task->kind == TASK_TRIAL)
		jobs_add_further(queue->jobs, job, &result->uncovered, queue->symbols);
	return harms && is_in_scope(job, &result->trial)
		       ? take_harm(queue, task, &result->trial, err)
		       : 0;
}

/* What the proofs say of the old trials of one finding. */
struct tally {
	size_t trials, found, unfired;
	bool found_best;
	bool has_harmless; /* a fault that did no harm at any call of its site */
};

static struct tally tally_of(const struct recheck_queue *queue, const struct rechecked *finding)
{
	struct tally tally = { 0 };

	VEC_EACH(old, &queue->jobs->old->trials) {
		bool found = false, fired = true;

		if (finding_of(queue, old) != finding)
			continue;
		VEC_EACH(proof, &queue->jobs->proofs) {
			found |= proof->old == old;
			fired &= proof->old != old || proof->fired;
			tally.has_harmless |= proof->old == old && proof->fired && !proof->harmed;
		}
		tally.trials++;
		tally.found += found;
		tally.unfired += !fired;
		tally.found_best |= found && old->is_best;
	}
	return tally;
}

static char *reason_for_fixed(const struct rechecked *finding, const struct tally *tally)
{
	struct text text = { 0 };

	text_format(&text, "its faults fired at its sites in %" PRIu64 " trial%s, and did no harm",
		    finding->clean_trials, plural(finding->clean_trials));
	if (tally->found < tally->trials)
		text_format(&text, "; %zu of its %zu old trials were at calls that are gone",
			    tally->trials - tally->found, tally->trials);
	return text_take(&text);
}

static void conclude(const struct recheck_queue *queue, struct rechecked *finding)
{
	const struct tally tally = tally_of(queue, finding);
	/* The cure for a loss of data often removes the very call that the best trial hit. */
	bool found =
		verdict_is_about_data(finding->before.verdict) ? tally.found : tally.found_best;

	if (finding->status == RECHECK_STILL_THERE) {
		finding->reason = xstrdup(finding->now.verdict == finding->before.verdict
						  ? "a fault does the same harm"
						  : "a fault does other harm now");
		return;
	}
	if (!found) {
		finding->reason = xstrdup("the program no longer makes that call on that file, "
					  "from that function");
	} else if (tally.unfired) {
		finding->reason = xformat("the fault of %zu of its %zu trial%s did not fire",
					  tally.unfired, tally.trials, plural(tally.trials));
	} else if (!tally.has_harmless) {
		finding->status = RECHECK_STILL_THERE;
		finding->reason = xstrdup("its faults all lead to the harm of another finding, "
					  "which may hide its own");
		return;
	} else {
		finding->status = RECHECK_FIXED;
		finding->reason = reason_for_fixed(finding, &tally);
	}
	trial_result_free(&finding->now);
	finding->now = (struct trial_result){ 0 };
}

int recheck_run(struct store *store, struct pool *pool, struct symbols *symbols,
		struct recheck_jobs *jobs, struct recheck *out, struct error *err)
{
	AUTO(recheck_queue_free) struct recheck_queue queue = { store, symbols, jobs, .out = out };

	progress_start(&queue.progress, "rechecking", 0, jobs->list.count);
	if (pool_run(pool, (struct task_feed){ next_task, task_done, &queue }, err) < 0)
		return -1;
	VEC_EACH(finding, &out->findings)
		if (finding->wanted)
			conclude(&queue, finding);
	return 0;
}
