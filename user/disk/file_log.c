#include "disk/file_log.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/path.h"
#include "base/process_path.h"
#include "disk/checksum.h"
#include "model/path_glob.h"

#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/vfs.h>
#include <unistd.h>

int file_log_open(struct file_log *log, const struct target *target, bool detailed)
{
	struct rlimit descriptors = { 0 };

	getrlimit(RLIMIT_NOFILE, &descriptors);
	*log = (struct file_log){ .target = target,
				  .max_files = MIN(MAX_LOGGED_FILES, descriptors.rlim_cur * 3 / 4),
				  .detailed = detailed,
				  .root = open("/", O_PATH | O_CLOEXEC),
				  .undo = memfd_create("undo", MFD_CLOEXEC),
				  .versions.mode = detailed ? VERSIONS_COLLECT : VERSIONS_OFF,
				  .pristine = true };
	return log->root < 0 || log->undo < 0 ? -1 : 0;
}

bool file_log_ignores(const struct file_log *log, const char *path)
{
	return path_is_ignored(path, &log->target->ignore, log->target->directory) ||
	       any_glob_covers(&log->target->keep, path);
}

static uint64_t inode_key(const struct stat *info)
{
	return hash_number(hash_number(HASH_START, info->st_dev), info->st_ino);
}

struct logged_file *file_log_find(struct file_log *log, const char *path, const struct stat *info)
{
	if (!S_ISREG(info->st_mode))
		return NULL;
	struct logged_file *file = map_get(&log->by_inode, inode_key(info));
	struct statfs system;

	if (file)
		return file->fd < 0 ? NULL : file;
	if (statfs(path, &system) < 0 || system.f_type != OVERLAYFS_SUPER_MAGIC)
		return NULL;
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	char *name = fd < 0 ? NULL : process_fd_path(getpid(), fd);

	if (!name) {
		fd_close(&fd);
		return NULL;
	}
	const struct write_mark start = { log->ops.count, info->st_size };

	file = *VEC_ADD(&log->files) = *VEC_ADD(&log->open_files) = NEW(struct logged_file);
	*file = (struct logged_file){ .id = log->files.count,
				      .key = inode_key(info),
				      .fd = fd,
				      .path = name,
				      .size = info->st_size,
				      .ignored = file_log_ignores(log, name),
				      .holds_old = info->st_size > 0,
				      .synced = start };
	map_put(&log->by_inode, file->key, file);
	return file;
}

void file_log_refresh(struct file_log *log, struct logged_file *file)
{
	struct stat info;

	if (fstat(file->fd, &info) < 0)
		return;
	file->size = info.st_size;
	if (inode_key(&info) == file->key)
		return;
	map_remove(&log->by_inode, file->key);
	map_put(&log->by_inode, file->key = inode_key(&info), file);
}

void file_log_add_checksum(struct file_log *log, struct logged_file *file)
{
	if (file->has_checksum)
		return;
	file->has_checksum = true;
	file->checksum = checksum_file(file->fd);
	if (log->pristine && log->versions.mode != VERSIONS_MATCH) {
		enum versions_mode mode = log->versions.mode;

		/* The old content is a version even if a fault came before the file was opened. */
		log->versions.mode = log->detailed ? VERSIONS_COLLECT : VERSIONS_OFF;
		versions_commit(&log->versions, file->path, file->size, file->checksum);
		log->versions.mode = mode;
	}
}

bool logged_file_differs(const struct logged_file *file)
{
	struct stat info;

	return file->has_checksum && fstat(file->fd, &info) == 0 &&
	       ((uint64_t)info.st_size != file->size || checksum_file(file->fd) != file->checksum);
}

uint64_t file_log_add_stack(struct file_log *log, const struct stack *stack)
{
	if (!stack || !stack->depth)
		return 0;
	if (!map_get(&log->stack_numbers, stack->id)) {
		*VEC_ADD(&log->stacks) = backtrace_of_stack(stack);
		map_put(&log->stack_numbers, stack->id, (void *)log->stacks.count);
	}
	return (uintptr_t)map_get(&log->stack_numbers, stack->id);
}

bool file_log_save(struct file_log *log, const struct logged_file *file, uint64_t offset,
		   struct logged_op *op)
{
	if (log->held + op->saved_length > MAX_SAVED_BYTES ||
	    fd_copy_range(file->fd, offset, log->undo, log->undo_end, op->saved_length) < 0) {
		op->saved_length = 0;
		return false;
	}
	op->saved_at = log->undo_end;
	log->undo_end += op->saved_length;
	log->held += op->saved_length;
	return true;
}

void file_log_discard(struct file_log *log, struct logged_op *op)
{
	if (!op->saved_length)
		return;
	fallocate(log->undo, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)op->saved_at,
		  (off_t)op->saved_length);
	log->held -= op->saved_length;
	op->saved_length = 0;
}

void file_log_take_history(struct file_log *log, struct file_history *out)
{
	size_t earlier = out->ops.count;

	out->recorded = true;
	out->detailed = log->detailed;
	VEC_EACH(logged, &log->ops) {
		logged->op.read_at += logged->op.read_at > 1 ? earlier : 0;
		*VEC_ADD(&out->ops) = logged->op;
		logged->op = (struct file_op){ 0 };
	}
	for (size_t i = out->stacks.count; i < log->stacks.count; i++)
		*VEC_ADD(&out->stacks) = backtrace_copy(&log->stacks.items[i]);
	file_log_clear_ops(log);
}

void file_log_clear_ops(struct file_log *log)
{
	VEC_EACH(logged, &log->ops) {
		file_log_discard(log, logged);
		free(logged->op.syscall);
		free(logged->op.path);
		free(logged->op.new_path);
		free(logged->removed.link_target);
	}
	log->ops.count = log->committed = log->merge_from = 0;
	VEC_EACH(entry, &log->open_files) {
		struct logged_file *file = *entry;

		file->last_write = file->last_name_op = file->last_truncate = 0;
		file->synced.op = file->closed.op = file->renamed.op = file->resized.op = 0;
	}
	MAP_EACH(read, &log->reads)
		read->value = (void *)1;
}

void file_log_clear_files(struct file_log *log)
{
	VEC_EACH(file, &log->open_files) {
		fd_close(&(*file)->fd);
		free(TAKE((*file)->path));
	}
	log->open_files.count = log->emptied.count = 0;
	memset(log->recent, 0, sizeof(log->recent));
	map_free(&log->by_inode, NULL);
	log->pristine = false;
}
