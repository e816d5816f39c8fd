#include "disk/sync.h"

#include "base/file.h"
#include "base/path.h"

static void release_removed(struct file_log *log, struct removed_name *removed)
{
	struct logged_file *file = removed->file;

	log->held -= removed->held;
	if (!file || !removed->was_last || file->fd < 0)
		return;
	fd_close(&file->fd);
	file->synced.op = file->last_write;
}

static void commit(struct file_log *log, size_t end)
{
	for (; log->committed < end; log->committed++) {
		struct logged_op *logged = &log->ops.items[log->committed];

		if (!file_op_changes_names(&logged->op))
			continue;
		log->committed_changes++;
		file_log_discard(log, logged);
		release_removed(log, &logged->removed);
	}
}

static void mark_clean(struct file_log *log, struct logged_file *file, bool written)
{
	for (size_t i = file->synced.op; i < file->last_write; i++) {
		struct logged_op *logged = &log->ops.items[i];

		if (logged->op.kind != OP_WRITE || logged->op.file != file->id)
			continue;
		logged->dropped = !written;
		logged->op.acknowledged =
			!written && logged->op.request && logged->op.request != log->request;
		if (written)
			file_log_discard(log, logged);
	}
	log->data_syncs += logged_file_is_dirty(file) && !file->ignored;
	file->copy_refused = false;
	file->synced = (struct write_mark){ log->ops.count, file->size };
	log->merge_from = log->ops.count;
}

void log_sync_file(struct file_log *log, struct logged_file *file)
{
	/* A new size joins the journal only now, behind every other change. */
	size_t end = file->size != file->synced.size ? log->ops.count : file->last_name_op;

	mark_clean(log, file, true);
	file->holds_old = file->size > 0;
	if (file->has_checksum && (!file->rewritten || log->versions.mode == VERSIONS_MATCH))
		versions_commit(&log->versions, file->path, file->size, file->checksum);
	commit(log, end);
}

void log_sync_failed(struct file_log *log, struct logged_file *file)
{
	mark_clean(log, file, false);
}

/* Whether `path` is the directory itself or one of its entries. */
static bool concerns(const char *path, const char *directory)
{
	AUTO_FREE char *parent = path ? path_join(path, "..") : NULL;

	return path && (strcmp(path, directory) == 0 || strcmp(parent, directory) == 0);
}

void log_sync_directory(struct file_log *log, const char *path)
{
	for (size_t end = log->ops.count; end > log->committed; end--) {
		const struct file_op *op = &log->ops.items[end - 1].op;

		if (op->kind < OP_TRUNCATE &&
		    (concerns(op->path, path) || concerns(op->new_path, path)))
			commit(log, end);
	}
}

void log_sync_names(struct file_log *log)
{
	commit(log, log->ops.count);
}

void log_sync_all(struct file_log *log)
{
	VEC_EACH(file, &log->open_files) {
		(*file)->holds_old |= logged_file_is_dirty(*file);
		mark_clean(log, *file, true);
	}
	log_sync_names(log);
}

static bool is_still_open(const struct logged_file *file)
{
	AUTO_FREE char *link = xformat("/proc/%d/fd/%d", file->writer, file->writer_fd);
	struct stat theirs, ours;

	return stat(link, &theirs) == 0 && fstat(file->fd, &ours) == 0 &&
	       theirs.st_dev == ours.st_dev && theirs.st_ino == ours.st_ino;
}

void log_notice_closes(struct file_log *log)
{
	for (size_t i = log->emptied.count; i-- > 0;) {
		struct logged_file *file = log->emptied.items[i];

		if (is_still_open(file))
			continue;
		file->closed = (struct write_mark){ log->ops.count, file->size };
		file->writer = 0;
		log->merge_from = log->ops.count;
		log->emptied.items[i] = log->emptied.items[--log->emptied.count];
	}
}

void log_overflow(struct file_log *log)
{
	uint64_t before = log->data_syncs + log->committed_changes;

	log_sync_all(log);
	log->overflowed |= log->data_syncs + log->committed_changes != before;
}
