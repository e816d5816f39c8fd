/* Lists the current processes of a running target. */
#include "cgroup/attach_target.h"

#include "base/file.h"
#include "base/map.h"
#include "base/path.h"
#include "base/process.h"

#include <dirent.h>
#include <poll.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_sysfault(const struct attach_target *target, pid_t pid)
{
	return pid == getpid() || pid == target->parent_pid;
}

static void add_cgroup(const struct attach_target *target, const char *path, int inotify,
		       struct pids *out)
{
	AUTO(text_free) struct text members = { 0 };
	AUTO(strings_free) struct strings lines = { 0 };
	DIR *directory = opendir(path);

	if (!directory)
		return;
	if (inotify >= 0)
		inotify_add_watch(inotify, path, IN_MODIFY | IN_CREATE);
	file_read_at(dirfd(directory), "cgroup.procs", &members);
	strings_split(&lines, text_string(&members), "\n");
	VEC_EACH(line, &lines) {
		pid_t pid = (pid_t)strtol(*line, NULL, 10);

		out->unseen += !pid;
		if (pid && !is_sysfault(target, pid))
			*VEC_ADD(&out->list) = pid;
	}
	for (struct dirent *entry = NULL; (entry = readdir(directory));) {
		if (entry->d_type != DT_DIR || strcmp(entry->d_name, ".") == 0 ||
		    strcmp(entry->d_name, "..") == 0)
			continue;
		AUTO_FREE char *child = path_join(path, entry->d_name);

		add_cgroup(target, child, inotify, out);
	}
	closedir(directory);
}

bool named_process_has_exited(const struct named_process *process)
{
	return poll(&(struct pollfd){ .fd = process->pidfd, .events = POLLIN }, 1, 0) > 0;
}

/* The pid of one that has exited may be another process's by now. */
static struct pids running_named(const struct attach_target *target)
{
	struct pids running = { 0 };

	VEC_EACH(named, &target->named)
		if (!named_process_has_exited(named))
			*VEC_ADD(&running.list) = named->pid;
	pids_sort(&running);
	return running;
}

static void add_pid_trees(const struct attach_target *target, struct pids *out)
{
	AUTO(pids_free) struct pids roots = running_named(target);
	AUTO(pids_free) struct pids all = { 0 };
	struct map parents = { 0 };
	struct proc_stat info;

	pids_in_dir("/proc", &all);
	VEC_EACH(pid, &all.list)
		if (proc_stat_read(*pid, &info) && info.parent && !is_sysfault(target, *pid))
			map_put(&parents, *pid, (void *)(uintptr_t)info.parent);
	VEC_EACH(pid, &all.list) {
		pid_t ancestor = *pid;

		/* Bounded, since pids that were reused during the scan could form a cycle. */
		for (size_t i = 0; i < all.list.count && ancestor && !pids_have(&roots, ancestor);
		     i++)
			ancestor = (pid_t)(uintptr_t)map_get(&parents, ancestor);
		if (pids_have(&roots, ancestor))
			*VEC_ADD(&out->list) = *pid;
	}
	map_free(&parents, NULL);
}

void attach_target_processes(const struct attach_target *target, int inotify, struct pids *out)
{
	out->list.count = out->unseen = 0;
	if (target->cgroup.path)
		add_cgroup(target, target->cgroup.path, inotify, out);
	else
		add_pid_trees(target, out);
	pids_sort(out);
}

enum attach_target_state attach_target_state(const struct attach_target *target)
{
	AUTO(pids_free) struct pids pids = { 0 };
	struct stat then, now;

	if (!target->cgroup.path) {
		pids = running_named(target);
		return pids.list.count ? ATTACH_TARGET_RUNNING : ATTACH_TARGET_GONE;
	}
	if (stat(target->cgroup.path, &now) < 0 || fstat(target->cgroup.fd, &then) < 0)
		return ATTACH_TARGET_GONE;
	if (now.st_ino != then.st_ino)
		return ATTACH_TARGET_RECREATED;
	attach_target_processes(target, -1, &pids);
	if (pids.list.count || pids.unseen)
		return ATTACH_TARGET_RUNNING;
	return target->may_be_empty ? ATTACH_TARGET_EMPTY : ATTACH_TARGET_GONE;
}
