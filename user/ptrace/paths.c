#include "ptrace/paths.h"

#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "stack/thread_view.h"

#include <limits.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#define DELETED " (deleted)"
#define MAX_LINKS 40

/* One file of a call. */
struct operand {
	char *start; /* the folder that the name starts from; with no name, the file itself */
	char name[PATH_MAX]; /* may be empty */
};

static void operand_free(struct operand *operand)
{
	free(operand->start);
}

/* NULL for what has no path, such as a pipe. */
static char *link_path(pid_t tid, const char *link)
{
	AUTO_FREE char *path = process_link(tid, link);

	if (!path || path[0] != '/' || after_prefix(path, "/memfd:"))
		return NULL;
	if (has_suffix(path, DELETED))
		path[strlen(path) - strlen(DELETED)] = '\0';
	return TAKE(path);
}

static char *descriptor_path(pid_t tid, int fd)
{
	char link[32];

	snprintf(link, sizeof(link), "fd/%d", fd);
	return link_path(tid, fd == AT_FDCWD ? "cwd" : link);
}

static bool read_operand(const struct tracee *tracee, size_t arg, struct operand *out)
{
	const char *kinds = tracee->call.call->args;
	const uint64_t *args = tracee->call.args;

	out->start = NULL;
	out->name[0] = '\0';
	if (kinds[arg] == 'f' && (int)args[arg] >= 0) {
		out->start = descriptor_path(tracee->tid, (int)args[arg]);
	} else if (kinds[arg] == 'p') {
		int directory = arg && kinds[arg - 1] == 'd' ? (int)args[arg - 1] : AT_FDCWD;
		size_t got =
			args[arg] ? memory_read(tracee->tid, args[arg], out->name, PATH_MAX) : 0;

		if (args[arg] ? !memchr(out->name, '\0', got) : directory == AT_FDCWD)
			return false;
		out->start = out->name[0] == '/' ? link_path(tracee->tid, "root")
						 : descriptor_path(tracee->tid, directory);
	}
	return out->start != NULL;
}

static char *as_written(const struct operand *operand)
{
	return path_join(operand->start, operand->name + strspn(operand->name, "/"));
}

static bool follows_last_link(const struct event *call)
{
	if (syscall_is_among(call->call, "newfstatat utimensat faccessat2"))
		return !(call->args[3] & AT_SYMLINK_NOFOLLOW);
	if (syscall_is_among(call->call, "statx"))
		return !(call->args[2] & AT_SYMLINK_NOFOLLOW);
	return !syscall_is_among(
		call->call,
		"unlink unlinkat rmdir rename renameat renameat2 link linkat symlink "
		"symlinkat readlink readlinkat mkdir mkdirat mknod mknodat lstat lchown "
		"lgetxattr lsetxattr llistxattr lremovexattr");
}

/* Opens a path as the tracee would, whatever its root and mounts are. */
static int open_inside(int root, const char *path, int flags)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC | flags, .resolve = RESOLVE_IN_ROOT };

	return (int)syscall(SYS_openat2, root, path, &how, sizeof(how));
}

/* Where `path` leads from `root`, even if its last part is yet to be made. NULL if nowhere. */
static char *resolve(int root, const char *path, bool follow, int links)
{
	AUTO_FD int file = open_inside(root, path, follow ? 0 : O_NOFOLLOW);

	if (file >= 0)
		return descriptor_path(getpid(), file);
	const char *last = path_last(path);
	AUTO_FREE char *dir_name = xformat("%.*s.", (int)(last - path), path);
	AUTO_FD int directory = open_inside(root, dir_name, O_DIRECTORY);
	AUTO_FREE char *target = directory >= 0 && follow ? path_read_link(directory, last) : NULL;

	if (target && links < MAX_LINKS) {
		AUTO_FREE char *next = xformat("%s/%s", target[0] == '/' ? "" : dir_name, target);

		return resolve(root, next, true, links + 1);
	}
	AUTO_FREE char *real = directory >= 0 ? descriptor_path(getpid(), directory) : NULL;

	return real ? path_join(real, last) : NULL;
}

static char *as_resolved(const struct tracee *tracee, const struct operand *operand)
{
	AUTO_FREE char *root_link = xformat("/proc/%d/root", tracee->tid);
	AUTO_FREE char *root_path = path_read_link(AT_FDCWD, root_link);
	AUTO_FD int root = open(root_link, O_PATH | O_CLOEXEC);

	if (root < 0 || !root_path || !path_is_under(operand->start, root_path))
		return NULL;
	AUTO_FREE char *path = xformat("/%s/%s", operand->start + strlen(root_path), operand->name);

	return resolve(root, path, follows_last_link(&tracee->call), 0);
}

char *tracee_resolve(pid_t pid, const char *path)
{
	AUTO_FREE char *root_link = xformat("/proc/%d/root", pid);
	AUTO_FD int root = open(root_link, O_PATH | O_CLOEXEC);

	return root < 0 ? NULL : resolve(root, path, true, 0);
}

char *tracee_first_path(const struct tracee *tracee)
{
	for (size_t arg = 0; tracee->call.call->args[arg]; arg++) {
		AUTO(operand_free) struct operand operand;

		if (read_operand(tracee, arg, &operand))
			return as_written(&operand);
	}
	return NULL;
}

uint64_t tracee_match_paths(const struct tracee *tracee, const struct strings *paths)
{
	uint64_t mask = 0;

	for (size_t arg = 0; tracee->call.call->args[arg]; arg++) {
		AUTO(operand_free) struct operand operand;

		if (!read_operand(tracee, arg, &operand))
			continue;
		AUTO_FREE char *written = as_written(&operand);
		AUTO_FREE char *real = operand.name[0] ? as_resolved(tracee, &operand) : NULL;

		for (size_t i = 0; i < paths->count; i++)
			if (path_is_under(written, paths->items[i]) ||
			    (real && path_is_under(real, paths->items[i])))
				mask |= UINT64_C(1) << i;
	}
	return mask;
}
