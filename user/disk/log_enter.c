/* The entry of a call: finds its file, and saves what it is about to replace. */
#include "disk/log_call.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/path.h"
#include "base/process_path.h"
#include "disk/sync.h"

#include <linux/magic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/vfs.h>

void log_read(struct file_log *log, const char *path)
{
	uint64_t key = hash_string(HASH_START, path);

	if (map_get(&log->reads, key))
		return;
	map_put(&log->reads, key, (void *)(log->ops.count + 1));
	log->merge_from = log->ops.count;
}

static void enforce_limits(struct file_log *log)
{
	if (log->ops.count < MAX_LOGGED_OPS && log->open_files.count < log->max_files &&
	    log->held < MAX_SAVED_BYTES)
		return;
	log_overflow(log);
	if (log->ops.count >= MAX_LOGGED_OPS)
		file_log_clear_ops(log);
	if (log->open_files.count >= log->max_files)
		file_log_clear_files(log);
}

static bool is_on_disk(const char *directory)
{
	struct statfs system;

	return statfs(directory, &system) == 0 && system.f_type == OVERLAYFS_SUPER_MAGIC;
}

static bool name_is_on_disk(const char *path)
{
	AUTO_FREE char *directory = path ? path_join(path, "..") : NULL;

	return directory && is_on_disk(directory);
}

/* Saves the part of the range that the file has. */
static void save_range(struct file_log *log, struct logged_call *call, uint64_t offset,
		       uint64_t length)
{
	struct logged_file *file = call->file;
	uint64_t replaced = offset < file->size ? MIN(length, file->size - offset) : 0;

	file_log_add_checksum(log, file);
	call->entry.op.old_size = file->size;
	call->entry.op.destroys = replaced && file->holds_old;
	call->entry.saved_length = replaced;
	if (replaced && log->held + replaced > MAX_SAVED_BYTES)
		log_overflow(log);
	call->too_large = replaced && !file_log_save(log, file, offset, &call->entry);
}

/* Finds the regular file that the call names, or has a descriptor of. */
static bool find_file(struct file_log *log, pid_t tid, struct logged_call *call, struct stat *info)
{
	char link[64];
	const char *path = call->call.fd < 0 ? call->call.path : link;

	snprintf(link, sizeof(link), "/proc/%d/fd/%d", tid, call->call.fd);
	info->st_mode = 0;
	call->file = path && stat(path, info) == 0 ? file_log_find(log, path, info) : NULL;
	return call->file;
}

static bool enter_open(struct file_log *log, const struct event *event, struct logged_call *call)
{
	uint64_t flags = call->call.flags;
	bool writes = (flags & O_ACCMODE) != O_RDONLY || flags & (O_CREAT | O_TRUNC);
	bool reads = (flags & O_ACCMODE) != O_WRONLY && !(flags & O_TRUNC);
	struct stat info;

	if (flags & O_PATH || (!writes && !log->detailed))
		return false;
	file_call_resolve(&call->call, event, log->root);
	if (reads && log->detailed && call->call.path)
		log_read(log, call->call.path);
	if (!writes || !name_is_on_disk(call->call.path))
		return false;
	if (!find_file(log, event->tid, call, &info)) {
		call->creates = flags & O_CREAT && !info.st_mode;
		return call->creates || (flags & O_TMPFILE) == O_TMPFILE;
	}
	save_range(log, call, 0, flags & O_TRUNC ? UINT64_MAX : 0);
	return true;
}

static bool enter_data_call(struct file_log *log, const struct event *event,
			    struct logged_call *call)
{
	struct file_call *args = &call->call;
	struct stat info;

	file_call_resolve(args, event, log->root);
	if (!find_file(log, event->tid, call, &info))
		return false;
	if (args->kind == CALL_WRITE)
		file_call_locate(args, event->tid, info.st_size);
	if (args->kind == CALL_TRUNCATE)
		save_range(log, call, args->length, UINT64_MAX);
	else if (args->kind == CALL_WRITE ||
		 args->flags & (FALLOC_FL_PUNCH_HOLE | FALLOC_FL_ZERO_RANGE))
		save_range(log, call, args->offset, args->length);
	else
		save_range(log, call, 0, 0);
	return true;
}

static void note_removed(struct file_log *log, const char *path, struct logged_op *entry)
{
	struct stat info;

	if (lstat(path, &info) < 0)
		return;
	entry->removed = (struct removed_name){
		.mode = info.st_mode,
		.owner = info.st_uid,
		.group = info.st_gid,
		.link_target = path_read_link(AT_FDCWD, path),
		.file = file_log_find(log, path, &info),
		.was_last = info.st_nlink == 1,
	};
	entry->op.old_size = S_ISDIR(info.st_mode) ? 0 : info.st_size;
	entry->op.destroys =
		entry->removed.file ? entry->removed.file->holds_old : S_ISLNK(info.st_mode);
}

static bool enter_name_call(struct file_log *log, const struct event *event,
			    struct logged_call *call)
{
	struct file_call *args = &call->call;
	struct stat info;

	file_call_resolve(args, event, log->root);
	if (args->kind == CALL_LINK || args->kind == CALL_RENAME) {
		if (!name_is_on_disk(args->new_path))
			return false;
		/* The program can read the content under its new name. */
		if (args->path && log->detailed)
			log_read(log, args->path);
	}
	if (args->kind == CALL_LINK)
		return true;
	if (!name_is_on_disk(args->path))
		return false;
	if (args->kind == CALL_UNLINK)
		note_removed(log, args->path, &call->entry);
	if (args->kind != CALL_RENAME)
		return true;
	if (lstat(args->path, &info) == 0)
		call->file = file_log_find(log, args->path, &info);
	note_removed(log, args->new_path, &call->entry);
	/* Between two names of one file, rename does nothing. */
	return !call->file || call->file != call->entry.removed.file;
}

static bool enter_sync(struct file_log *log, const struct event *event, struct logged_call *call)
{
	struct stat info;

	if (find_file(log, event->tid, call, &info) || !S_ISDIR(info.st_mode))
		return call->file;
	call->call.path = process_fd_path(event->tid, call->call.fd);
	return call->call.path && is_on_disk(call->call.path);
}

bool log_call_enter(struct file_log *log, const struct event *event, uint64_t length,
		    struct logged_call *out)
{
	*out = (struct logged_call){ .call = file_call_decode(event, length) };
	enforce_limits(log);
	switch (out->call.kind) {
	case CALL_OPEN:
		return enter_open(log, event, out);
	case CALL_WRITE:
	case CALL_TRUNCATE:
	case CALL_ALLOCATE:
		return enter_data_call(log, event, out);
	case CALL_MAKE:
	case CALL_LINK:
	case CALL_RENAME:
	case CALL_UNLINK:
		return enter_name_call(log, event, out);
	case CALL_SYNC:
		return enter_sync(log, event, out);
	case CALL_SYNC_MAPPING:
		return out->call.flags & MS_SYNC;
	case CALL_SYNC_ALL:
	case CALL_ASYNC:
		break;
	}
	return true;
}

void logged_call_free(struct logged_call *call)
{
	file_call_free(&call->call);
	free(TAKE(call->entry.removed.link_target));
}
