#include "judge/data.h"

#include "base/quote.h"
#include "judge/blame.h"
#include "judge/file_match.h"
#include "judge/output_diff.h"
#include "model/event.h"

#include <sys/param.h>
#include <sys/stat.h>

#define SHOWN_BYTES 160
#define NAMED_LEFTOVERS 3
#define MAX_CANDIDATES 200

static const char *shown(const struct data_input *in, const char *path)
{
	return display_path(in->target, path);
}

/* The files at the end: those of the rerun, if there was one. */
static const struct file_set *final_files(const struct data_input *in)
{
	return in->run->stats.recovery.ran ? &in->run->rerun_files : &in->run->files;
}

static bool is_new_content(const struct data_input *in, const struct file_set *files,
			   const char *name)
{
	return file_matches(in->once, files, name) || file_matches(in->twice, files, name);
}

static bool is_sound(const struct data_input *in, const struct file_set *files, const char *name)
{
	const struct artifact *file = file_set_find(files, name);

	return !file || file->extends_old || is_new_content(in, files, name);
}

static bool is_like(const struct golden_runs *golden, const struct file_set *files)
{
	return golden->runs.count && !files_first_difference(golden, files);
}

static bool rerun_failed(const struct data_input *in)
{
	const struct recovery_stats *rerun = &in->run->stats.recovery;

	return rerun->ran && (!rerun->exited ||
			      (uint64_t)wait_status_code(rerun->wait_status) != in->target->status);
}

static bool fails_like_second_run(const struct data_input *in)
{
	const struct recovery_stats *rerun = &in->run->stats.recovery;

	VEC_EACH(golden, &in->twice->runs)
		if (golden->stats.recovery.exited == rerun->exited &&
		    golden->stats.recovery.wait_status == rerun->wait_status)
			return true;
	return false;
}

/* Many a command fails when its work is done already. */
static bool rerun_refused(const struct data_input *in)
{
	return rerun_failed(in) &&
	       !(fails_like_second_run(in) && is_like(in->once, &in->run->files));
}

static char *describe_rerun(const struct data_input *in)
{
	const struct recovery_stats *rerun = &in->run->stats.recovery;

	if (!rerun_failed(in))
		return xstrdup("running the command again does not repair that");
	if (!rerun->exited)
		return xstrdup("the rerun does not end");

	size_t length = ARTIFACT_END_SIZE;
	const char *start = artifact_end(&in->run->rerun_out, &length);
	bool from_start = length == in->run->rerun_out.size && length <= 4 * SHOWN_BYTES;

	while (length && start[length - 1] == '\n')
		length--;

	/* A short message begins with its point, and a stack trace ends with it. */
	const char *cut = from_start ? memchr(start, '\n', length) : memrchr(start, '\n', length);
	const char *line = cut && !from_start ? cut + 1 : start;
	size_t line_length = (cut && from_start ? cut : start + length) - line;
	AUTO_FREE char *said = quote_printable(line, MIN(line_length, SHOWN_BYTES));
	AUTO_FREE char *ending = wait_status_text(rerun->wait_status);

	return xformat("the rerun fails (%s)%s%s", ending, *said ? ": " : "", said);
}

static char *describe_state(const struct data_input *in, const struct file_set *files,
			    const char *name)
{
	const struct artifact *file = file_set_find(files, name);

	if (!file)
		return xformat(
			"\"%s\" is %s", shown(in, name),
			file_set_find(&in->once->runs.items[0].files, name) &&
					file_set_find(&in->once->runs.items[0].files, name)->existed
				? "as it was before"
				: "missing");
	if (!file->mode || !file->size)
		return xformat("\"%s\" is %s", shown(in, name), file->mode ? "empty" : "gone");
	return xformat("\"%s\" has %" PRIu64 " bytes that are %s", shown(in, name), file->size,
		       file->existed ? "neither its old nor its new content"
				     : "not its whole content");
}

static struct data_verdict loss(const struct data_input *in, const struct artifact *file,
				const struct file_set *files, const char *successor)
{
	const struct artifact *last = file_set_find(final_files(in), file->name);
	const char *copy =
		file->old_copy ? file->old_copy : files_find_new_copy(in->once, files, file->name);
	AUTO_FREE char *state = describe_state(in, files, file->name);
	AUTO_FREE char *rerun = describe_rerun(in);
	struct text evidence = { 0 };

	if (successor && file->mode)
		text_format(&evidence, "\"%s\" was replaced", shown(in, file->name));
	else
		text_format(&evidence, "%s (it had %" PRIu64 " bytes)", state, file->old_size);
	if (successor) {
		AUTO_FREE char *other = describe_state(in, files, successor);

		text_format(&evidence, ", and %s", other);
	}
	if (files == &in->run->rerun_files)
		text_add(&evidence, " after the command has run again on what was left");
	else if (in->run->stats.recovery.ran)
		text_format(&evidence, "; %s", rerun);
	if (copy && strcmp(copy, file->name) == 0)
		copy = NULL;
	if (copy)
		text_format(&evidence, "; a whole copy lies in \"%s\"%s", shown(in, copy),
			    last && file->old_copy && !last->old_copy
				    ? " until the command runs again"
				    : "");
	return (struct data_verdict){ VERDICT_DATA_LOSS, file->name, copy, text_take(&evidence) };
}

/* Whether a clean run replaces the old content too, and never opens it for reading. */
static bool is_only_output(const struct data_input *in, const char *name)
{
	const struct file_history *history = &in->run->details.history;
	const struct file_op *destroyer = blame_destroyer(history, name);

	return history->detailed && destroyer && !destroyer->read_at &&
	       file_is_result(in->once, name);
}

static bool is_damaged(const struct data_input *in, const char *name)
{
	const struct file_history *history = &in->run->details.history;

	return !is_sound(in, &in->run->files, name) && !is_sound(in, final_files(in), name) &&
	       strings_find(&history->committed, name) < 0 &&
	       !(rerun_refused(in) && is_only_output(in, name));
}

static bool is_whole(const struct data_input *in, const struct file_op *op)
{
	const char *name = file_history_final_path(&in->run->details.history, op);

	if (file_is_result(in->once, name))
		return is_new_content(in, final_files(in), name);
	return op->fate == FATE_KEPT || !file_set_find(final_files(in), name);
}

/* What was written while the program had the file's content is where that content went. */
static const char *find_broken_successor(const struct data_input *in, const char *name)
{
	const struct file_history *history = &in->run->details.history;
	const struct file_op *destroyer = blame_destroyer(history, name), *write = NULL;

	if (!history->detailed || !destroyer)
		return files_first_difference(in->once, final_files(in));
	if (!destroyer->read_at)
		return NULL;
	if (!blame_next_successor(history, destroyer, NULL))
		return files_first_difference(in->once, final_files(in));
	while ((write = blame_next_successor(history, destroyer, write)))
		if (!is_whole(in, write))
			return file_history_final_path(history, write);
	return NULL;
}

/* The golden runs, too, remove or replace the file. Is what takes its place all there? */
static const char *lost_with_successor(const struct data_input *in, const struct artifact *file)
{
	const struct artifact *last = file_set_find(final_files(in), file->name);

	if (!last || !file_matches(in->once, &in->run->files, file->name) || file->extends_old)
		return NULL;
	if (!file->mode && !last->mode)
		return last->old_copy && file_matches(in->once, final_files(in), last->old_copy)
			       ? NULL
			       : find_broken_successor(in, file->name);
	/* A new content can refer to files that were lost, as a branch does to its commit. */
	if (!file->mode || !in->after_success || !rerun_failed(in) || fails_like_second_run(in))
		return NULL;
	return find_broken_successor(in, file->name);
}

/* The fault left the file sound, and the rerun has cut it short. */
static bool is_cut_by_rerun(const struct data_input *in, const struct artifact *last)
{
	const struct artifact *clean = file_set_find(&in->once->runs.items[0].files, last->name);

	return last->size < last->old_size && (!clean || last->size < clean->size) &&
	       is_sound(in, &in->run->files, last->name) &&
	       !is_sound(in, &in->run->rerun_files, last->name) &&
	       strings_find(&in->run->details.history.committed, last->name) < 0;
}

/*
 * Of several, the one that was destroyed last: trials that were cut off earlier show the others, so
 * each missing guarantee gets its finding.
 */
static const struct artifact *find_damaged(const struct data_input *in)
{
	const struct artifact *found = NULL;
	const struct file_op *latest = NULL;
	size_t count = 0;

	VEC_EACH(file, &in->run->files.list) {
		if (count == MAX_CANDIDATES || !file->old_size || !is_damaged(in, file->name))
			continue;
		const struct file_op *destroyer =
			blame_destroyer(&in->run->details.history, file->name);

		if (!count++ || (destroyer && (!latest || destroyer > latest))) {
			found = file;
			latest = destroyer;
		}
	}
	return found;
}

static struct data_verdict find_loss(const struct data_input *in)
{
	const struct file_set *left = &in->run->files, *again = &in->run->rerun_files;
	const char *successor = NULL;

	if (is_like(in->once, final_files(in)) || is_like(in->twice, final_files(in)))
		return (struct data_verdict){ 0 };
	const struct artifact *damaged = find_damaged(in);

	if (damaged)
		return loss(in, damaged, left, NULL);
	VEC_EACH(file, &left->list)
		if (file->old_size && (successor = lost_with_successor(in, file)))
			return loss(in, file, left, successor);
	VEC_EACH(file, &again->list)
		if (is_cut_by_rerun(in, file))
			return loss(in, file, again, NULL);
	return (struct data_verdict){ 0 };
}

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

static struct data_verdict find_taken_back(const struct data_input *in)
{
	const char *name = files_first_difference(in->once, &in->run->files);

	if (name)
		return (struct data_verdict){ VERDICT_NOT_DURABLE, name,
					      .evidence =
						      describe_state(in, &in->run->files, name) };
	if (!in->run->stats.recovery.ran || !in->twice->runs.count ||
	    !is_like(in->once, &in->run->rerun_files))
		return (struct data_verdict){ 0 };
	name = files_first_difference(in->twice, &in->run->rerun_files);
	if (!name)
		return (struct data_verdict){ 0 };
	return (struct data_verdict){
		VERDICT_NOT_DURABLE, name,
		.evidence =
			xformat("the next run rolls \"%s\" back, as if this one had never happened",
				shown(in, name))
	};
}

static char *describe_leftovers(const struct data_input *in)
{
	AUTO_FREE char *rerun = describe_rerun(in);
	struct text text = { 0 };
	size_t count = 0;

	VEC_EACH(file, &in->run->files.list)
		if (file->mode && !file->existed && !S_ISDIR(file->mode) &&
		    !file_matches(in->once, &in->run->files, file->name) &&
		    count++ < NAMED_LEFTOVERS)
			text_format(&text, "%s\"%s\"", count > 1 ? ", " : "it leaves ",
				    shown(in, file->name));
	if (count > NAMED_LEFTOVERS)
		text_format(&text, " and %zu more", count - NAMED_LEFTOVERS);
	text_format(&text, "%s%s", count ? " behind, and " : "", rerun);
	return text_take(&text);
}

struct data_verdict data_judge(const struct data_input *in)
{
	struct data_verdict found = find_loss(in);

	if (!found.verdict && (found.evidence = find_failed_check(in)))
		found.verdict = VERDICT_DATA_LOSS;
	if (!found.verdict && in->after_success)
		found = find_taken_back(in);
	if (!found.verdict && rerun_refused(in))
		found = (struct data_verdict){ VERDICT_NEEDS_CLEANUP,
					       .evidence = describe_leftovers(in) };
	if (!found.verdict)
		found.verdict = VERDICT_NO_CHANGE;
	return found;
}

void data_verdict_free(struct data_verdict *verdict)
{
	free(TAKE(verdict->evidence));
}
