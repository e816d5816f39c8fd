#include "judge/data.h"

#include "judge/data_evidence.h"
#include "judge/data_loss.h"
#include "judge/file_match.h"
#include "judge/output_diff.h"

static char *check_output_difference(const struct golden_runs *golden, const struct artifact *own)
{
	const struct artifact *goldens[GOLDEN_MAX_RUNS];
	size_t count = 0;

	VEC_EACH(run, &golden->runs)
		if (run->stats.checked)
			goldens[count++] = &run->check_out;
	return count ? output_diff_compare(goldens, count, own) : xstrdup("differs");
}

static char *find_failed_check(const struct data_input *in)
{
	const struct run_stats *stats = &in->run->stats;
	const char *failure = symptom_text(stats, SYMPTOM_CHECK_FAILED);
	bool fails_before = in->idle->runs.count &&
			    symptom_text(&in->idle->runs.items[0].stats, SYMPTOM_CHECK_FAILED);

	if (failure)
		return fails_before && !in->run->files.list.count ? NULL : xstrdup(failure);
	if (stats->recovery.failure == RECOVERY_STEP_FAILED && !rerun_refused(in))
		return xformat("after the rerun, %s", stats->recovery.what.text);
	if (!stats->checked)
		return NULL;

	AUTO_FREE char *from_after = check_output_difference(in->once, &in->run->check_out);
	AUTO_FREE char *from_before = check_output_difference(in->idle, &in->run->check_out);

	return from_after && from_before
		       ? xformat("the check's output %s; it is not as before the run either",
				 from_after)
		       : NULL;
}

/* No golden run has a result of the same name, so only the history shows what became of it. */
static const char *find_lost_varying(const struct data_input *in)
{
	const struct file_history *history = &in->run->details.history;
	const struct file_set *left = &in->run->files;

	if (!files_have_varying_names(in->once))
		return NULL;
	VEC_EACH(op, &history->ops) {
		if (op->fate == FATE_KEPT || op->kind != OP_WRITE)
			continue;
		const char *name = file_history_final_path(history, op);

		if (!file_is_result(in->once, name) &&
		    (file_set_find(left, name) ||
		     left->list.count < in->once->runs.items[0].files.list.count))
			return name;
	}
	return NULL;
}

/* Of the results that are taken back, the one that was made last is what completes the work. */
static const char *find_last_lost(const struct data_input *in)
{
	const struct file_history *history = &in->run->details.history;

	for (size_t i = history->ops.count; i-- > 0;) {
		const struct file_op *op = &history->ops.items[i];
		const char *name =
			op->fate == FATE_KEPT ? "" : file_history_final_path(history, op);
		const struct artifact *clean = file_set_find(&in->once->runs.items[0].files, name);

		if (clean && clean->size && !file_matches(in->once, &in->run->files, name))
			return name;
	}
	return files_first_difference(in->once, &in->run->files);
}

static struct data_verdict find_taken_back(const struct data_input *in)
{
	const char *name = find_last_lost(in);

	name = name ? name : find_lost_varying(in);
	if (name)
		return (struct data_verdict){ VERDICT_NOT_DURABLE, name,
					      .evidence =
						      evidence_of_file(in, &in->run->files, name) };
	if (!in->run->stats.recovery.ran || !in->twice->runs.count ||
	    !files_are_like(in->once, &in->run->rerun_files))
		return (struct data_verdict){ 0 };
	name = files_first_difference(in->twice, &in->run->rerun_files);
	if (!name)
		return (struct data_verdict){ 0 };
	return (struct data_verdict){
		VERDICT_NOT_DURABLE, name,
		.evidence =
			xformat("the next run rolls \"%s\" back, as if this one had never happened",
				display_path(in->target, name))
	};
}

/* As when make takes an empty object file for up to date. */
static char *find_kept_half(const struct data_input *in)
{
	VEC_EACH(file, &in->run->rerun_files.list) {
		const struct artifact *left = file_set_find(&in->run->files, file->name);

		if (left && !left->existed && left->hash == file->hash &&
		    file_is_result(in->once, file->name) &&
		    !data_is_new_content(in, &in->run->rerun_files, file->name))
			return xformat("the rerun reports success, and keeps the half-made \"%s\"",
				       display_path(in->target, file->name));
	}
	return NULL;
}

struct data_verdict data_judge(const struct data_input *in)
{
	if (in->only_checks) {
		char *failure = find_failed_check(in);

		return (struct data_verdict){ failure ? VERDICT_DATA_LOSS : VERDICT_NO_CHANGE,
					      .evidence = failure };
	}
	struct data_verdict found = data_find_loss(in);

	if (!found.verdict && (found.evidence = find_failed_check(in)))
		found.verdict = VERDICT_DATA_LOSS;
	if (!found.verdict && in->after_success)
		found = find_taken_back(in);
	if (!found.verdict && rerun_refused(in))
		found = (struct data_verdict){ VERDICT_NEEDS_CLEANUP,
					       .evidence = evidence_of_leftovers(in) };
	if (!found.verdict && !rerun_failed(in) && (found.evidence = find_kept_half(in)))
		found.verdict = VERDICT_NEEDS_CLEANUP;
	if (!found.verdict)
		found.verdict = VERDICT_NO_CHANGE;
	return found;
}

void data_verdict_free(struct data_verdict *verdict)
{
	free(TAKE(verdict->evidence));
}
