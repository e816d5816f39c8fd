#include "ptrace/paths.h"

#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "base/process_path.h"
#include "model/path_glob.h"
#include "stack/thread_view.h"

#include <limits.h>
#include <unistd.h>

/* One file of a call. */
struct operand {
	char *start; /* the directory that the name starts from; with no name, the file itself */
	char name[PATH_MAX]; /* may be empty */
};

static void operand_free(struct operand *operand)
{
	free(operand->start);
}

static bool read_operand(const struct tracee *tracee, size_t arg, struct operand *out)
{
	const char *kinds = tracee->call.call->args;
	const uint64_t *args = tracee->call.args;

	out->start = NULL;
	out->name[0] = '\0';
	if (kinds[arg] == 'f' && (int)args[arg] >= 0) {
		out->start = process_fd_path(tracee->tid, (int)args[arg]);
	} else if (kinds[arg] == 'p') {
		int directory = arg && kinds[arg - 1] == 'd' ? (int)args[arg - 1] : AT_FDCWD;
		size_t got =
			args[arg] ? memory_read(tracee->tid, args[arg], out->name, PATH_MAX) : 0;

		if (args[arg] ? !memchr(out->name, '\0', got) : directory == AT_FDCWD)
			return false;
		out->start = out->name[0] == '/' ? process_link_path(tracee->tid, "root")
						 : process_fd_path(tracee->tid, directory);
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

static char *as_resolved(const struct tracee *tracee, const struct operand *operand)
{
	AUTO_FREE char *root_link = xformat("/proc/%d/root", tracee->tid);
	AUTO_FREE char *root_path = path_read_link(AT_FDCWD, root_link);
	AUTO_FD int root = open(root_link, O_PATH | O_CLOEXEC);

	if (root < 0 || !root_path || !path_is_under(operand->start, root_path))
		return NULL;
	AUTO_FREE char *path = xformat("/%s/%s", operand->start + strlen(root_path), operand->name);

	return path_resolve_in_root(root, path, follows_last_link(&tracee->call));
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

char *tracee_real_path(const struct tracee *tracee, size_t arg)
{
	AUTO(operand_free) struct operand operand;

	if (!read_operand(tracee, arg, &operand))
		return NULL;
	for (size_t end = strlen(operand.name); end > 1 && operand.name[end - 1] == '/';)
		operand.name[--end] = '\0';

	AUTO_FREE char *real = as_resolved(tracee, &operand);
	AUTO_FREE char *root = process_link(tracee->tid, "root");

	if (!real || !root || !path_is_under(real, root))
		return NULL;
	return xformat("/proc/%d/root/%s", tracee->tid, real + strlen(root));
}

/* As in strace, a call is also on the directory that a name starts from, if it is a descriptor. */
static uint64_t match_directory(const struct tracee *tracee, const struct strings *paths, int fd)
{
	AUTO_FREE char *directory = NULL;
	uint64_t mask = 0;

	for (size_t i = 0; fd >= 0 && i < paths->count; i++) {
		if (!glob_is_exact(paths->items[i]))
			continue;
		if (!directory)
			directory = process_fd_path(tracee->tid, fd);
		if (directory && glob_covers(paths->items[i], directory))
			mask |= UINT64_C(1) << i;
	}
	return mask;
}

uint64_t tracee_match_paths(const struct tracee *tracee, const struct strings *paths,
			    unsigned ignored_args)
{
	uint64_t mask = 0;

	for (size_t arg = 0; tracee->call.call->args[arg]; arg++) {
		if (ignored_args >> arg & 1)
			continue;
		if (tracee->call.call->args[arg] == 'd')
			mask |= match_directory(tracee, paths, (int)tracee->call.args[arg]);

		AUTO(operand_free) struct operand operand;

		if (!read_operand(tracee, arg, &operand))
			continue;
		AUTO_FREE char *written = as_written(&operand);
		AUTO_FREE char *real = operand.name[0] ? as_resolved(tracee, &operand) : NULL;

		for (size_t i = 0; i < paths->count; i++)
			if (glob_covers(paths->items[i], written) ||
			    (real && glob_covers(paths->items[i], real)))
				mask |= UINT64_C(1) << i;
	}
	return mask;
}
