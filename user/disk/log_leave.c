/* The exit of a call: logs what it did. */
#include "disk/log_call.h"

#include "base/file.h"
#include "base/hash.h"
#include "disk/checksum.h"
#include "disk/sync.h"
#include "syscall/names.h"

#include <stdio.h>
#include <sys/param.h>

static struct file_op *add_op(struct file_log *log, const struct event *event,
			      struct logged_call *call, enum file_op_kind kind)
{
	struct logged_op *logged = VEC_ADD(&log->ops);
	struct logged_file *file = call->file ? call->file : call->entry.removed.file;
	struct file_op *op = &logged->op;

	*logged = call->entry;
	call->entry = (struct logged_op){ 0 };
	op->kind = kind;
	op->syscall = xstrdup(event->call->name);
	op->path = copy_or_null(call->call.path ? call->call.path : file ? file->path : NULL);
	op->new_path = copy_or_null(call->call.new_path);
	op->file = file ? file->id : 0;
	op->calls = 1;
	op->pid = event->pid;
	op->request = log->request;
	op->read_at = (uintptr_t)map_get(&log->reads, hash_string(HASH_START, file_op_target(op)));
	if (!file_op_changes_names(op))
		return op;
	log->name_changes++;
	if (file)
		file->last_name_op = log->ops.count;
	if (logged->removed.file && logged->removed.was_last && logged->removed.file->has_checksum)
		log->held += logged->removed.held = logged->removed.file->size;
	return op;
}

/* The bytes at `offset` that the call had saved are gone, up to `length` of them. */
static void subtract_saved(const struct file_log *log, const struct logged_call *call,
			   uint64_t offset, uint64_t length)
{
	call->file->checksum -= checksum_range(log->undo, call->entry.saved_at,
					       MIN(length, call->entry.saved_length), offset);
}

static bool leave_resize(struct file_log *log, const struct event *event, struct logged_call *call)
{
	struct logged_file *file = call->file;

	file_log_refresh(log, file);
	/* Even a truncation to the size that a file has puts that size in the journal. */
	if (file->size == call->entry.op.old_size &&
	    (call->call.kind != CALL_TRUNCATE || file->size == file->synced.size))
		return false;
	subtract_saved(log, call, file->size, UINT64_MAX);
	add_op(log, event, call, OP_TRUNCATE)->length = file->size;
	file->last_truncate = log->ops.count;
	if (call->call.kind == CALL_TRUNCATE && file->size > file->synced.size)
		file->resized = (struct write_mark){
			log->ops.count,
			file->resized.op > file->synced.op ? file->resized.size : file->synced.size,
		};
	file->synced.size = file->closed.size = file->renamed.size = file->size;
	file->dirty_end = MIN(file->dirty_end, file->size);
	if (!file->size) {
		file->emptied = file->rewritten = true;
		file->holds_old = false;
	}
	return true;
}

static bool leave_open(struct file_log *log, const struct event *event, struct logged_call *call)
{
	AUTO_FREE char *link = xformat("/proc/%d/fd/%d", event->tid, (int)event->result);
	struct stat info;

	if (call->file)
		return leave_resize(log, event, call);
	if (stat(link, &info) < 0 || !(call->file = file_log_find(log, link, &info)))
		return false;
	call->file->has_checksum = call->file->rewritten = true;
	if (call->creates)
		add_op(log, event, call, OP_CREATE);
	return call->creates;
}

static bool merge_write(struct file_log *log, const struct logged_call *call, uint64_t length)
{
	struct logged_op *last =
		log->ops.count > log->merge_from ? &log->ops.items[log->ops.count - 1] : NULL;

	if (!last || last->op.kind != OP_WRITE || last->op.file != call->file->id ||
	    last->op.request != log->request ||
	    last->op.offset + last->op.length != call->call.offset)
		return false;
	if (call->entry.saved_length &&
	    (last->saved_length != last->op.length ||
	     last->saved_at + last->saved_length != call->entry.saved_at))
		return false;
	last->saved_length += call->entry.saved_length;
	last->op.length += length;
	last->op.calls++;
	return true;
}

static void note_writer(struct file_log *log, struct logged_file *file, pid_t pid, int fd)
{
	size_t at = 0;

	while (at < RECENT_FILES - 1 && log->recent[at] != file)
		at++;
	if (!file->ignored) {
		memmove(log->recent + 1, log->recent, at * sizeof(*log->recent));
		log->recent[0] = file;
	}
	if (file->emptied && !file->writer)
		*VEC_ADD(&log->emptied) = file;
	if (file->emptied || file->writer) {
		file->writer = pid;
		file->writer_fd = fd;
	}
	file->emptied = false;
}

static bool leave_write(struct file_log *log, const struct event *event, struct logged_call *call,
			uint64_t length)
{
	struct logged_file *file = call->file;
	uint64_t offset = call->call.offset;
	bool was_dirty = logged_file_is_dirty(file);

	if (!length)
		return false;
	file_log_refresh(log, file);
	subtract_saved(log, call, offset, length);
	file->checksum += checksum_range(file->fd, offset, length, offset);
	if (merge_write(log, call, length)) {
		call->entry.saved_length = 0;
	} else {
		struct file_op *op = add_op(log, event, call, OP_WRITE);

		op->offset = offset;
		op->length = length;
	}
	file->write_calls++;
	file->last_write = log->ops.count;
	file->dirty_start = was_dirty ? MIN(file->dirty_start, offset) : offset;
	file->dirty_end = was_dirty ? MAX(file->dirty_end, offset + length) : offset + length;
	note_writer(log, file, event->pid, call->call.fd);
	if (call->call.kind == CALL_WRITE && call->call.flags & O_DSYNC)
		log_sync_file(log, file);
	return true;
}

static void set_path(struct file_log *log, struct logged_file *file, const char *path)
{
	free(file->path);
	file->path = xstrdup(path);
	file->ignored = file_log_ignores(log, path);
	file_log_refresh(log, file);
}

static bool leave_move(struct file_log *log, const struct event *event, struct logged_call *call)
{
	bool exchanges = call->call.kind == CALL_RENAME && call->call.flags & RENAME_EXCHANGE;
	struct logged_file *other = call->entry.removed.file;
	bool replaces = call->entry.removed.mode && !exchanges;
	struct stat info;

	/* The source of a link may be a descriptor, or a file with no name. */
	if (call->call.kind == CALL_LINK && lstat(call->call.new_path, &info) == 0)
		call->file = file_log_find(log, call->call.new_path, &info);
	if (exchanges)
		call->entry.removed.was_last = false;
	if (exchanges && other)
		set_path(log, other, call->call.path);
	add_op(log, event, call,
	       exchanges		      ? OP_EXCHANGE
	       : call->call.kind == CALL_LINK ? OP_LINK
					      : OP_RENAME)
		->file = call->file ? call->file->id : 0;

	struct logged_file *file = call->file;

	if (!file)
		return true;
	set_path(log, file, call->call.new_path);
	file->rewritten = false;
	if (replaces)
		file->renamed = (struct write_mark){ log->ops.count, file->size };
	if (file->has_checksum)
		versions_commit(&log->versions, file->path, file->size, file->checksum);
	return true;
}

static bool leave_sync(struct file_log *log, const struct event *event, struct logged_call *call)
{
	add_op(log, event, call, OP_SYNC);
	if (call->file)
		log_sync_file(log, call->file);
	else if (call->call.kind == CALL_SYNC)
		log_sync_directory(log, call->call.path);
	else if (call->call.kind == CALL_SYNC_ALL)
		log_sync_all(log);
	else
		log_sync_names(log);
	return true;
}

static bool log_success(struct file_log *log, const struct event *event, struct logged_call *call)
{
	const struct file_call *args = &call->call;

	switch (args->kind) {
	case CALL_OPEN:
		return leave_open(log, event, call);
	case CALL_WRITE:
		return leave_write(log, event, call, event->result);
	case CALL_TRUNCATE:
		return leave_resize(log, event, call);
	case CALL_ALLOCATE:
		return args->flags & (FALLOC_FL_PUNCH_HOLE | FALLOC_FL_ZERO_RANGE)
			       ? leave_write(log, event, call, args->length)
			       : leave_resize(log, event, call);
	case CALL_MAKE:
	case CALL_UNLINK:
		return add_op(log, event, call, args->kind == CALL_MAKE ? OP_CREATE : OP_UNLINK);
	case CALL_LINK:
	case CALL_RENAME:
		return leave_move(log, event, call);
	case CALL_SYNC:
	case CALL_SYNC_ALL:
	case CALL_SYNC_MAPPING:
		return leave_sync(log, event, call);
	case CALL_ASYNC:
		log->uses_async = true;
	}
	return false;
}

/* A rule may have skipped the call and claimed success, or have run it and claimed failure. */
static bool has_run(const struct event *event)
{
	return event->returned && !errno_of_result(event->result) &&
	       (event->action.result_kind == RESULT_REAL || event->action.after);
}

static bool is_writeback_error(const struct event *event)
{
	int error = event->returned ? errno_of_result(event->result) : 0;

	return error == EIO || error == ENOSPC || error == EDQUOT;
}

bool log_call_leave(struct file_log *log, const struct event *event, struct logged_call *call)
{
	bool changed = has_run(event) && log_success(log, event, call);
	const char *path = call->call.new_path ? call->call.new_path : call->call.path;

	if (call->call.kind == CALL_SYNC && call->file && is_writeback_error(event))
		log_sync_failed(log, call->file);
	if (call->file && event->result == -EXDEV &&
	    syscall_is_among(event->call, "copy_file_range"))
		call->file->copy_refused = !call->file->size;
	file_log_discard(log, &call->entry);
	if (changed && call->too_large) {
		call->file->checksum = checksum_file(call->file->fd);
		log_overflow(log);
	}
	if (call->file)
		return changed && !call->file->ignored;
	return changed && !(path && file_log_ignores(log, path));
}
