#include "disk/rollback.h"

#include "base/file.h"
#include "disk/undo_names.h"

#include <sys/param.h>
#include <unistd.h>

/* One file, while its operations are undone from the last to the first. */
struct undoing {
	struct file_log *log;
	struct logged_file *file;
	int fd;
	uint64_t size;
	uint64_t limit;	      /* a truncation that stays has cut off all beyond this */
	struct map rewritten; /* the pages that later writes have put on the disk */
};

static void undoing_free(struct undoing *undoing)
{
	fd_close(&undoing->fd);
	map_free(&undoing->rewritten, NULL);
}

static struct undoing start_undoing(struct file_log *log, struct logged_file *file)
{
	AUTO_FREE char *link = xformat("/proc/self/fd/%d", file->fd);

	return (struct undoing){ log, file, open(link, O_WRONLY | O_CLOEXEC), file->size,
				 .limit = UINT64_MAX };
}

/* Gives the part of a write that lies in the range its earlier bytes, or zeros. */
static int undo_write(const struct undoing *undoing, struct logged_op *logged, uint64_t start,
		      uint64_t end)
{
	struct file_op *op = &logged->op;
	uint64_t saved_end = op->offset + MIN(op->length, logged->saved_length);

	start = MAX(start, op->offset);
	end = MIN(end, op->offset + op->length);
	if (start >= end)
		return 0;
	op->fate = end - start == op->length ? FATE_LOST : FATE_TORN;
	end = MIN(end, undoing->limit);
	if (start < MIN(end, saved_end) &&
	    fd_copy_range(undoing->log->undo, logged->saved_at + start - op->offset, undoing->fd,
			  start, MIN(end, saved_end) - start) < 0)
		return -1;
	start = MAX(start, saved_end);
	return start >= end ? 0
			    : fallocate(undoing->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
					(off_t)start, (off_t)(end - start));
}

static int undo_truncate(struct undoing *undoing, struct logged_op *logged)
{
	logged->op.fate = FATE_LOST;
	logged->op.file_systems = FS_ALL;
	undoing->size = logged->op.old_size;
	return fd_copy_range(undoing->log->undo, logged->saved_at, undoing->fd, logged->op.length,
			     logged->saved_length);
}

/* `lost` is NULL if the file keeps its writes. */
static int undo_file(struct file_log *log, struct logged_file *file, struct power_loss loss,
		     const struct file_loss *lost)
{
	AUTO(undoing_free) struct undoing undoing = start_undoing(log, file);
	size_t truncates_from = power_loss_takes_names(loss) ? log->committed : SIZE_MAX;
	size_t writes_from = lost ? lost->from : SIZE_MAX;

	if (undoing.fd < 0)
		return -1;
	for (size_t i = log->ops.count; i-- > MIN(truncates_from, writes_from);) {
		struct logged_op *logged = &log->ops.items[i];
		struct file_op *op = &logged->op;

		if (op->file != file->id)
			continue;
		if (op->kind == OP_TRUNCATE && i < truncates_from)
			undoing.limit = MIN(undoing.limit, op->length);
		else if (op->kind == OP_TRUNCATE && undo_truncate(&undoing, logged) < 0)
			return -1;
		if (op->kind != OP_WRITE || !lost || i < writes_from)
			continue;
		if (undo_write(&undoing, logged, lost->start, file_loss_end(lost, i)) < 0)
			return -1;
		op->file_systems = op->fate ? power_loss_file_systems(log, loss, file, i) : 0;
		if (undoing.limit == UINT64_MAX)
			undoing.size = op->old_size;
	}
	return ftruncate(undoing.fd, (off_t)MAX(undoing.size, lost ? lost->min_size : 0));
}

static bool is_accounted_for(const struct logged_file *file, struct strings *unknown)
{
	if (file->fd < 0 || file->ignored)
		return false;
	if (!logged_file_differs(file))
		return true;
	strings_add(unknown, file->path);
	return false;
}

int rollback_power_cut(struct file_log *log, struct power_loss loss, struct strings *unknown,
		       struct error *err)
{
	VEC_EACH(entry, &log->open_files) {
		struct logged_file *file = *entry;
		struct file_loss lost;
		bool loses_data = power_loss_of_file(log, loss, file, &lost);
		bool loses_size =
			power_loss_takes_names(loss) && file->last_truncate > log->committed;

		if (is_accounted_for(file, unknown) && (loses_data || loses_size) &&
		    undo_file(log, file, loss, loses_data ? &lost : NULL) < 0)
			return error_sys(err, "the power cut cannot take back the writes to %s",
					 file->path);
	}
	return power_loss_takes_names(loss) ? undo_names(log, err) : 0;
}

static int drop_pages(struct undoing *undoing, struct logged_op *logged)
{
	struct file_op *op = &logged->op;
	uint64_t end = op->offset + op->length, kept_end = 0;

	for (uint64_t page = op->offset / DISK_PAGE; page * DISK_PAGE < end; page++) {
		if (!logged->dropped)
			map_put(&undoing->rewritten, page, undoing);
		else if (map_get(&undoing->rewritten, page))
			kept_end = MIN(end, (page + 1) * DISK_PAGE);
		else if (undo_write(undoing, logged, page * DISK_PAGE, (page + 1) * DISK_PAGE) < 0)
			return -1;
	}
	if (op->fate)
		op->fate = kept_end ? FATE_TORN : FATE_LOST;
	/* A size reaches the disk only after the data that it covers. */
	if (op->fate && undoing->size == end && undoing->limit == UINT64_MAX)
		undoing->size = MAX(op->old_size, kept_end);
	return 0;
}

static int drop_failed_writes(struct file_log *log, struct logged_file *file, size_t first)
{
	AUTO(undoing_free) struct undoing undoing = start_undoing(log, file);

	if (undoing.fd < 0)
		return -1;
	for (size_t i = log->ops.count; i-- > first;) {
		struct logged_op *logged = &log->ops.items[i];

		if (logged->op.file != file->id)
			continue;
		if (logged->op.kind == OP_TRUNCATE)
			undoing.limit = MIN(undoing.limit, logged->op.length);
		if (logged->op.kind == OP_WRITE && drop_pages(&undoing, logged) < 0)
			return -1;
	}
	return ftruncate(undoing.fd, (off_t)undoing.size);
}

int rollback_failed_syncs(struct file_log *log, struct strings *unknown, struct error *err)
{
	AUTO_FREE bool *done = xcalloc(log->files.count + 1, sizeof(bool));

	VEC_EACH(logged, &log->ops) {
		if (!logged->dropped || done[logged->op.file])
			continue;
		struct logged_file *file = log->files.items[logged->op.file - 1];

		done[file->id] = true;
		if (is_accounted_for(file, unknown) &&
		    drop_failed_writes(log, file, logged - log->ops.items) < 0)
			return error_sys(err, "cannot drop the pages of %s whose sync failed",
					 file->path);
	}
	return 0;
}
