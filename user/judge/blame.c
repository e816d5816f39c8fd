#include "judge/blame.h"

#include "base/path.h"

static const struct file_op *end_of(const struct file_history *history)
{
	return history->ops.items + history->ops.count;
}

const struct file_op *blame_destroyer(const struct file_history *history, const char *name)
{
	VEC_EACH(op, &history->ops) {
		bool moves_away = op->kind == OP_RENAME && path_is_under(name, or_empty(op->path));

		if (op->fate != FATE_LOST &&
		    (moves_away || (op->destroys && strcmp(file_op_target(op), name) == 0)))
			return op;
	}
	return NULL;
}

static bool is_refilled(const struct file_history *history, const struct file_op *truncation)
{
	for (const struct file_op *op = truncation + 1; op < end_of(history); op++)
		if (op->file == truncation->file &&
		    (op->kind == OP_SYNC || (op->kind == OP_WRITE && op->fate == FATE_KEPT &&
					     op->offset + op->length >= truncation->old_size)))
			return true;
	return false;
}

const struct file_op *blame_unfinished(const struct file_history *history)
{
	AUTO_FREE bool *lost = NULL;
	const struct file_op *found = NULL;
	uint64_t files = 0;
	bool any_lost = false;

	VEC_EACH(op, &history->ops)
		files = op->file > files ? op->file : files;
	lost = xcalloc(files + 1, sizeof(bool));
	VEC_EACH(op, &history->ops) {
		bool unfinished =
			op->kind == OP_TRUNCATE ? !op->length && !is_refilled(history, op)
			: op->kind == OP_RENAME
				? lost[op->file]
				: op->kind == OP_WRITE && (any_lost || op->fate == FATE_TORN);

		if (op->destroys && op->fate != FATE_LOST && unfinished)
			found = op;
		if (op->kind == OP_WRITE && op->fate != FATE_KEPT)
			any_lost = lost[op->file] = true;
	}
	return found;
}

static const struct file_op *next_write(const struct file_op *op, const struct file_op *destroyer,
					int pid)
{
	for (; op < destroyer; op++)
		if (op->kind == OP_WRITE && (!pid || op->pid == pid) &&
		    (op->file != destroyer->file || destroyer->kind == OP_RENAME))
			return op;
	return NULL;
}

const struct file_op *blame_next_successor(const struct file_history *history,
					   const struct file_op *destroyer,
					   const struct file_op *previous)
{
	const struct file_op *first =
		history->ops.items + (destroyer->read_at ? destroyer->read_at - 1 : 0);
	/* Other processes may be at work on other files, unless the one that destroys writes none.
	 */
	int pid = next_write(first, destroyer, destroyer->pid) ? destroyer->pid : 0;

	return next_write(previous ? previous + 1 : first, destroyer, pid);
}

const struct file_op *blame_lost_file(const struct file_history *history, const char *name)
{
	const struct file_op *naming = NULL;

	VEC_EACH(op, &history->ops) {
		if (op->fate == FATE_KEPT ||
		    (strcmp(file_history_final_path(history, op), name) != 0 &&
		     strcmp(or_empty(op->path), name) != 0))
			continue;
		if (op->kind == OP_WRITE)
			return op;
		naming = op;
	}
	return naming ? naming : blame_lost_request(history, 0);
}

const struct file_op *blame_lost_request(const struct file_history *history, uint64_t request)
{
	const struct file_op *during = NULL, *after = NULL, *last = NULL;
	bool has_begun = false;

	VEC_EACH(op, &history->ops) {
		has_begun |= request && op->request == request;
		if (op->fate == FATE_KEPT)
			continue;
		/* The last write of a request is the one that commits it. */
		if (request && op->request == request &&
		    (op->kind == OP_WRITE || !during || during->kind != OP_WRITE))
			during = op;
		if (has_begun && !after)
			after = op;
		last = op;
	}
	return during ? during : after ? after : last;
}
