#include "judge/blame.h"

#include "base/map.h"
#include "base/path.h"

#include <ctype.h>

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

static bool is_last_of_its_file(const struct file_history *history, const struct file_op *op)
{
	for (const struct file_op *later = op + 1; later < end_of(history); later++)
		if (later->file == op->file ||
		    strcmp(file_op_target(later), file_op_target(op)) == 0)
			return false;
	return true;
}

const char *blame_moved_to(const struct file_history *history, const char *name)
{
	const struct file_op *op = blame_destroyer(history, name);

	return op && op->kind == OP_RENAME && strcmp(or_empty(op->path), name) == 0 &&
			       is_last_of_its_file(history, op)
		       ? op->new_path
		       : NULL;
}

/* Whether the file is synced after the change, or written again up to `size`. */
static bool is_completed(const struct file_history *history, const struct file_op *change,
			 uint64_t size)
{
	for (const struct file_op *op = change + 1; op < end_of(history); op++)
		if (op->file == change->file &&
		    (op->kind == OP_SYNC || (op->kind == OP_WRITE && op->fate == FATE_KEPT &&
					     op->offset + op->length >= size)))
			return true;
	return false;
}

static bool passes(struct blame_filter filter, const struct file_op *op)
{
	return (!filter.file || op->file == filter.file) &&
	       (!filter.in_request || (op->request && op->kind != OP_WRITE));
}

/* `lost` has the files that lost a write before the operation. */
static bool is_unfinished(const struct file_history *history, const struct file_op *op,
			  const struct map *lost)
{
	if (op->kind == OP_TRUNCATE)
		return !op->length && !is_completed(history, op, op->old_size);
	if (op->kind == OP_RENAME)
		return map_get(lost, op->file);
	return op->kind == OP_WRITE && (lost->count || op->fate == FATE_TORN) &&
	       !is_completed(history, op, UINT64_MAX);
}

const struct file_op *blame_unfinished(const struct file_history *history,
				       struct blame_filter filter)
{
	const struct file_op *found = NULL;
	struct map lost = { 0 };

	VEC_EACH(op, &history->ops) {
		if (op->destroys && op->fate != FATE_LOST && passes(filter, op) &&
		    is_unfinished(history, op, &lost))
			found = op;
		if (op->kind == OP_WRITE && op->fate != FATE_KEPT)
			map_put(&lost, op->file, op);
	}
	map_free(&lost, NULL);
	return found;
}

static bool is_name_byte(char byte)
{
	return isalnum((unsigned char)byte) || byte == '_' || byte == '-';
}

/* A name such as "1" or "log" turns up by chance. */
static bool names_file(const char *line, const char *path)
{
	const char *name = path_last(path);
	size_t length = strlen(name);

	for (const char *at = line; length > 3 && (at = strstr(at, name)); at++)
		if ((at == line || !is_name_byte(at[-1])) && !is_name_byte(at[length]))
			return true;
	return false;
}

static bool leaves_file_incomplete(const struct file_history *history, const struct file_op *op)
{
	if (op->fate != FATE_KEPT)
		return op->kind == OP_WRITE || op->kind == OP_CREATE;
	return op->file && (op->kind == OP_CREATE || (op->kind == OP_TRUNCATE && !op->length)) &&
	       is_last_of_its_file(history, op);
}

const struct file_op *blame_named(const struct file_history *history, const char *line)
{
	VEC_EACH(op, &history->ops)
		if (leaves_file_incomplete(history, op) &&
		    names_file(line, file_history_final_path(history, op)))
			return op;
	return NULL;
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
