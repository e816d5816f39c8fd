#include "disk/undo_names.h"

#include "base/file.h"
#include "base/path.h"

#include <stdio.h>
#include <unistd.h>

/* A directory takes along what programs that were not traced have put there. */
static int remove_tree(const char *path)
{
	AUTO(strings_free) struct strings names = { 0 };

	if (remove(path) == 0 || errno == ENOENT)
		return 0;
	if (errno != ENOTEMPTY || dir_list(AT_FDCWD, path, &names) < 0)
		return -1;
	VEC_EACH(name, &names) {
		AUTO_FREE char *entry = path_join(path, *name);

		if (remove_tree(entry) < 0)
			return -1;
	}
	return rmdir(path);
}

static void set_path(struct logged_file *file, const char *path)
{
	free(file->path);
	file->path = xstrdup(path);
}

static int restore_file(struct logged_file *file, const char *path)
{
	AUTO_FREE char *opened = xformat("/proc/self/fd/%d", file->fd);
	struct stat held, named;

	if (fstat(file->fd, &held) < 0)
		return -1;
	if (lstat(file->path, &named) == 0 && named.st_ino == held.st_ino &&
	    named.st_dev == held.st_dev)
		return link(file->path, path);
	/* It has a name that the run has not used. */
	if (held.st_nlink && linkat(AT_FDCWD, opened, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0)
		return 0;

	AUTO_FD int copy = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (copy < 0 || fd_copy_range(file->fd, 0, copy, 0, held.st_size) < 0 ||
	    futimens(copy, (struct timespec[]){ held.st_atim, held.st_mtim }) < 0)
		return -1;
	fd_close(&file->fd);
	file->fd = TAKE_FD(copy);
	return 0;
}

static int make_name(const struct removed_name *removed, const char *path)
{
	if (removed->file)
		return restore_file(removed->file, path);
	if (S_ISDIR(removed->mode))
		return mkdir(path, 0700);
	if (S_ISLNK(removed->mode))
		return symlink(or_empty(removed->link_target), path);
	return mknod(path, removed->mode, 0);
}

static int restore(const struct removed_name *removed, const char *path)
{
	if (!removed->mode)
		return 0;
	/* Without root, a file of another user cannot be given back to them. */
	if (remove_tree(path) < 0 || make_name(removed, path) < 0 ||
	    (lchown(path, removed->owner, removed->group) < 0 && errno != EINVAL))
		return -1;
	if (removed->file)
		set_path(removed->file, path);
	return S_ISLNK(removed->mode) ? 0 : chmod(path, removed->mode & 07777);
}

static int undo(struct file_log *log, const struct logged_op *logged)
{
	const struct file_op *op = &logged->op;

	if (op->kind == OP_CREATE || op->kind == OP_LINK)
		return remove_tree(file_op_target(op));
	if (op->kind == OP_UNLINK)
		return restore(&logged->removed, op->path);
	if (renameat2(AT_FDCWD, op->new_path, AT_FDCWD, op->path,
		      op->kind == OP_EXCHANGE ? RENAME_EXCHANGE : 0) < 0 &&
	    errno != ENOENT)
		return -1;
	if (op->file)
		set_path(log->files.items[op->file - 1], op->path);
	return op->kind == OP_EXCHANGE ? 0 : restore(&logged->removed, op->new_path);
}

int undo_names(struct file_log *log, struct error *err)
{
	for (size_t i = log->ops.count; i-- > log->committed;) {
		struct logged_op *logged = &log->ops.items[i];

		if (logged->op.kind >= OP_TRUNCATE)
			continue;
		if (undo(log, logged) < 0)
			return error_sys(err, "the power cut cannot take back the %s of %s",
					 logged->op.syscall, file_op_target(&logged->op));
		logged->op.fate = FATE_LOST;
		logged->op.file_systems = FS_ALL;
	}
	return 0;
}
