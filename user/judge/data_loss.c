#include "judge/data_loss.h"

#include "judge/blame.h"
#include "judge/data_evidence.h"
#include "judge/file_match.h"

#define MAX_CANDIDATES 200

static bool is_sound(const struct data_input *in, const struct file_set *files, const char *name)
{
	const struct artifact *file = file_set_find(files, name);

	return !file || file->extends_old || data_is_new_content(in, files, name);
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

	return !is_sound(in, &in->run->files, name) && !is_sound(in, data_final_files(in), name) &&
	       strings_find(&history->committed, name) < 0 &&
	       !(rerun_refused(in) && is_only_output(in, name));
}

static bool is_whole(const struct data_input *in, const struct file_op *op)
{
	const char *name = file_history_final_path(&in->run->details.history, op);

	if (file_is_result(in->once, name))
		return data_is_new_content(in, data_final_files(in), name);
	/* It is a result whose name varies, or else only a leftover. */
	return op->fate == FATE_KEPT || !file_set_find(data_final_files(in), name) ||
	       !files_have_varying_names(in->once);
}

/* What was written while the program had the file's content is where that content went. */
static const char *find_broken_successor(const struct data_input *in, const char *name)
{
	const struct file_history *history = &in->run->details.history;
	const struct file_op *destroyer = blame_destroyer(history, name), *write = NULL;

	if (!history->detailed || !destroyer)
		return files_first_difference(in->once, data_final_files(in));
	if (!destroyer->read_at)
		return NULL;
	if (!blame_next_successor(history, destroyer, NULL))
		return files_first_difference(in->once, data_final_files(in));
	while ((write = blame_next_successor(history, destroyer, write)))
		if (!is_whole(in, write))
			return file_history_final_path(history, write);
	return NULL;
}

/* The golden runs, too, remove or replace the file. Is what takes its place all there? */
static const char *lost_with_successor(const struct data_input *in, const struct artifact *file)
{
	const struct artifact *last = file_set_find(data_final_files(in), file->name);

	if (!last || !file_matches(in->once, &in->run->files, file->name) || file->extends_old)
		return NULL;
	if (!file->mode && !last->mode)
		return last->old_copy &&
				       file_matches(in->once, data_final_files(in), last->old_copy)
			       ? NULL
			       : find_broken_successor(in, file->name);
	/* A new content can refer to files that were lost, as a branch does to its commit. */
	if (!file->mode || !in->after_success || !rerun_failed(in) ||
	    rerun_fails_like_second_run(in))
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

struct data_verdict data_find_loss(const struct data_input *in)
{
	const struct file_set *left = &in->run->files, *again = &in->run->rerun_files;
	const char *successor = NULL;

	const struct artifact *damaged = find_damaged(in);

	if (damaged)
		return data_loss_verdict(in, damaged, left, NULL);
	VEC_EACH(file, &left->list)
		if (file->old_size && (successor = lost_with_successor(in, file)))
			return data_loss_verdict(in, file, left, successor);
	VEC_EACH(file, &again->list)
		if (is_cut_by_rerun(in, file))
			return data_loss_verdict(in, file, again, NULL);
	return (struct data_verdict){ 0 };
}
