#include "judge/explain.h"

#include "judge/blame.h"

#include <inttypes.h>

#define MAX_ROWS 8

struct explanation {
	const struct explanation_input *in;
	/* A write of another file that the blamed operation depends on, or of its own; or NULL. */
	const struct file_op *needed;
};

static const char *shown(const struct explanation *why, const char *path)
{
	return display_path(why->in->target, or_empty(path));
}

/* Prefers a write that was lost, and among those one of the file that is put in place. */
static const struct file_op *find_needed(const struct explanation_input *in)
{
	const struct file_op *blamed = in->blamed, *best = NULL;
	int best_score = -1;

	if (!in->destroyed)
		return NULL;
	for (const struct file_op *write = NULL;
	     (write = blame_next_successor(in->history, blamed, write));) {
		int score = 2 * (write->fate != FATE_KEPT) + (write->file == blamed->file);

		if (score > best_score)
			best = write;
		best_score = score > best_score ? score : best_score;
	}
	/* What happens in place depends on another file only if that has lost something. */
	return blamed->kind >= OP_TRUNCATE && best_score < 2 ? NULL : best;
}

static bool matters(const struct explanation *why, const struct file_op *op)
{
	const struct file_op *blamed = why->in->blamed;

	if (op == blamed || (op->file && why->needed && op->file == why->needed->file))
		return true;
	if (!why->in->destroyed && blamed->request && op->request != blamed->request)
		return false;
	return (op->file && op->file == blamed->file) ||
	       (op > blamed && strcmp(file_op_target(op), or_empty(blamed->path)) == 0);
}

static char *describe(const struct explanation *why, const struct file_op *op, uint64_t length,
		      uint64_t calls)
{
	const char *path = shown(why, op->path), *new_path = shown(why, op->new_path);

	switch (op->kind) {
	case OP_CREATE:
		return xformat("create \"%s\"", path);
	case OP_LINK:
		return xformat("link \"%s\" as \"%s\"", path, new_path);
	case OP_RENAME:
		return xformat("rename \"%s\" %s \"%s\"", path, op->old_size ? "over" : "to",
			       new_path);
	case OP_EXCHANGE:
		return xformat("exchange \"%s\" and \"%s\"", path, new_path);
	case OP_UNLINK:
		return xformat("unlink \"%s\"", path);
	case OP_TRUNCATE:
		return xformat("truncate \"%s\" from %" PRIu64 " to %" PRIu64 " bytes", path,
			       op->old_size, op->length);
	case OP_WRITE:
		break;
	case OP_SYNC:
		return xformat("%s \"%s\"", op->syscall, path);
	}
	AUTO_FREE char *count = calls > 1 ? xformat(" in %" PRIu64 " calls", calls) : NULL;

	return xformat("%s %" PRIu64 " byte%s %s \"%s\"%s", op->destroys ? "overwrite" : "write",
		       length, plural(length), op->destroys ? "of" : "to", path, or_empty(count));
}

/* One row of the timeline: an operation, and the like writes that follow it. */
struct row {
	const struct file_op *op;
	uint64_t length, calls;
};

struct rows {
	VEC(struct row) list;
	size_t blamed;
};

static void collect_rows(const struct explanation *why, struct rows *rows)
{
	VEC_EACH(op, &why->in->history->ops) {
		struct row *last =
			rows->list.count ? &rows->list.items[rows->list.count - 1] : NULL;

		if (!matters(why, op))
			continue;
		if (!last || op == why->in->blamed || op->kind != OP_WRITE ||
		    last->op->kind != OP_WRITE || last->op->file != op->file ||
		    last->op->fate != op->fate)
			*(last = VEC_ADD(&rows->list)) = (struct row){ .op = op };
		last->length += op->length;
		last->calls += op->calls;
		if (op == why->in->blamed)
			rows->blamed = rows->list.count - 1;
	}
}

static void add_timeline(const struct explanation *why, struct data_report *out)
{
	const struct file_history *history = why->in->history;
	struct rows rows = { 0 };

	collect_rows(why, &rows);

	size_t first = rows.blamed > MAX_ROWS / 2 ? rows.blamed - MAX_ROWS / 2 : 0;

	for (size_t i = first; i < rows.list.count && i < first + MAX_ROWS; i++) {
		const struct row *row = &rows.list.items[i];
		struct timeline_entry *entry = VEC_ADD(&out->timeline);

		entry->text = describe(why, row->op, row->length, row->calls);
		entry->syscall = copy_or_null(row->op->syscall);
		entry->fate = row->op->fate;
		entry->blamed = i == rows.blamed;
		if (row->op->stack && row->op->stack <= history->stacks.count)
			entry->stack = backtrace_copy(&history->stacks.items[row->op->stack - 1]);
	}
	VEC_FREE(&rows.list);
}

static void add_file_systems(const struct explanation *why, struct data_report *out)
{
	static const char *const names[] = { "ext4", "XFS", "btrfs" };
	int systems = FS_ALL;
	bool any_lost = false;

	VEC_EACH(op, &why->in->history->ops) {
		if (op->fate == FATE_KEPT || !matters(why, op))
			continue;
		any_lost = true;
		systems &= op->file_systems;
	}
	for (size_t i = 0; any_lost && i < COUNT_OF(names); i++)
		if (systems & 1 << i)
			strings_add(&out->file_systems, names[i]);
}

/* Whether the run made the file, and synced no directory between that and this operation. */
static bool has_unsynced_name(const struct file_history *history, const struct file_op *op)
{
	for (size_t i = op - history->ops.items; i-- > 0;) {
		const struct file_op *earlier = &history->ops.items[i];

		if (earlier->kind == OP_SYNC && !earlier->file)
			return false;
		if (earlier->kind == OP_CREATE && earlier->file == op->file)
			return true;
	}
	return false;
}

static char *cure_in_place(const char *name)
{
	return xformat(
		"write the new content to a temporary file, fsync it, and rename it over \"%s\"",
		name);
}

static char *cure_destroyed(const struct explanation *why)
{
	const struct file_op *blamed = why->in->blamed, *needed = why->needed;
	const char *name = shown(why, file_op_target(blamed));
	const char *other =
		needed ? shown(why, file_history_final_path(why->in->history, needed)) : NULL;
	bool lost = needed && needed->fate != FATE_KEPT;

	if (why->in->moved_away)
		return xformat(
			"write the new content to a temporary file, fsync it, and rename it over "
			"\"%s\"; make \"%s\" with link, not rename",
			shown(why, blamed->path), name);
	if (blamed->kind == OP_RENAME && (!needed || needed->file == blamed->file))
		return xformat(lost ? "fsync \"%s\" before renaming it over \"%s\""
				    : "check each write to \"%s\", and fsync it, before renaming "
				      "it over \"%s\"",
			       shown(why, blamed->path), name);
	if (!needed || strcmp(other, name) == 0)
		return blamed->kind == OP_UNLINK ? xformat("finish and fsync what replaces \"%s\" "
							   "first; to keep the name, "
							   "rename the new file over it",
							   name)
						 : cure_in_place(name);
	return xformat("%s \"%s\"%s before %s \"%s\"",
		       lost ? "fsync" : "check each write, and fsync", other,
		       has_unsynced_name(why->in->history, needed) ? " and its folder" : "",
		       blamed->kind == OP_UNLINK   ? "unlinking"
		       : blamed->kind == OP_RENAME ? "replacing"
						   : "overwriting",
		       name);
}

static char *cure_lost(const struct explanation *why)
{
	const struct file_op *blamed = why->in->blamed;
	const char *moment = target_is_server(why->in->target) ? "acknowledging the request"
							       : "reporting success";

	if (blamed->kind >= OP_TRUNCATE)
		return xformat("fsync \"%s\"%s before %s", shown(why, blamed->path),
			       has_unsynced_name(why->in->history, blamed) ? " and its folder" : "",
			       moment);
	return xformat("fsync the folder of \"%s\" after the %s, before %s",
		       shown(why, file_op_target(blamed)), blamed->syscall, moment);
}

void explain_loss(const struct explanation_input *input, struct data_report *out)
{
	const struct explanation why = { input, find_needed(input) };

	add_timeline(&why, out);
	add_file_systems(&why, out);
	out->cure = input->destroyed ? cure_destroyed(&why) : cure_lost(&why);
}
