#include "base/process_path.h"

#include "base/file.h"
#include "base/path.h"
#include "base/process.h"

#include <linux/openat2.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#define DELETED " (deleted)"
#define MAX_LINKS 40

char *process_link_path(pid_t tid, const char *link)
{
	AUTO_FREE char *path = process_link(tid, link);

	if (!path || path[0] != '/' || after_prefix(path, "/memfd:"))
		return NULL;
	if (has_suffix(path, DELETED))
		path[strlen(path) - strlen(DELETED)] = '\0';
	return TAKE(path);
}

char *process_fd_path(pid_t tid, int fd)
{
	char link[32];

	snprintf(link, sizeof(link), "fd/%d", fd);
	return process_link_path(tid, fd == AT_FDCWD ? "cwd" : link);
}

/* Opens a path as a process with that root directory would. */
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
		return process_fd_path(getpid(), file);
	const char *last = path_last(path);
	AUTO_FREE char *dir_name = xformat("%.*s.", (int)(last - path), path);
	AUTO_FD int directory = open_inside(root, dir_name, O_DIRECTORY);
	AUTO_FREE char *target = directory >= 0 && follow ? path_read_link(directory, last) : NULL;

	if (target && links < MAX_LINKS) {
		AUTO_FREE char *next = xformat("%s/%s", target[0] == '/' ? "" : dir_name, target);

		return resolve(root, next, true, links + 1);
	}
	AUTO_FREE char *real = directory >= 0 ? process_fd_path(getpid(), directory) : NULL;

	return real ? path_join(real, last) : NULL;
}

char *path_resolve_in_root(int root, const char *path, bool follow)
{
	return resolve(root, path, follow, 0);
}

char *process_resolve_path(pid_t pid, const char *path)
{
	AUTO_FREE char *root_link = xformat("/proc/%d/root", pid);
	AUTO_FD int root = open(root_link, O_PATH | O_CLOEXEC);

	return root < 0 ? NULL : resolve(root, path, true, 0);
}
