/* Lists the current processes of a running target. */
#include "cgroup/attach_target.h"

#include "base/map.h"
#include "base/process.h"

#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_sysfault(const struct attach_target *target, pid_t pid)
{
	return pid == getpid() || pid == target->parent_pid;
}

static void add_cgroup(const struct attach_target *target, int inotify, struct pids *out)
{
	AUTO(pids_free) struct pids all = { 0 };

	pids_in_cgroup(target->cgroup.path, inotify, &all);
	out->unseen = all.unseen;
	VEC_EACH(pid, &all.list)
		if (!is_sysfault(target, *pid))
			*VEC_ADD(&out->list) = *pid;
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
		add_cgroup(target, inotify, out);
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
