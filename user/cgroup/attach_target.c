/* Finds a running target, and rejects targets that must not get faults. */
#include "cgroup/attach_target.h"

#include "base/file.h"
#include "base/process.h"
#include "cgroup/container.h"
#include "cgroup/unit.h"

#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PID_LIMIT (1 << 22)

static bool has_file(const struct attach_target *target, const char *name)
{
	return faccessat(target->cgroup.fd, name, F_OK, 0) == 0;
}

static bool file_contains(const struct attach_target *target, const char *name, const char *words)
{
	AUTO(text_free) struct text text = { 0 };

	file_read_at(target->cgroup.fd, name, &text);
	return strstr(text_string(&text), words);
}

static int reject_init(struct error *err)
{
	error_fill(err, EPERM, "it includes pid 1, on which the whole machine depends");
	return error_hint(err, "name one container, unit or process");
}

static int use_cgroup(struct attach_target *target, const char *path, struct error *err)
{
	AUTO(pids_free) struct pids pids = { 0 };
	struct statfs system;

	if (cgroup_open(path, &target->cgroup, err) < 0)
		return -1;
	if (fstatfs(target->cgroup.fd, &system) < 0 ||
	    (system.f_type != CGROUP2_SUPER_MAGIC && system.f_type != CGROUP_SUPER_MAGIC))
		return error_set(err, "%s is not a cgroup", path);
	target->is_v1 = system.f_type == CGROUP_SUPER_MAGIC;
	if (target->is_v1 ? has_file(target, "release_agent") : !has_file(target, "cgroup.type")) {
		error_fill(err, EPERM, "it is the root cgroup, which holds every process");
		return error_hint(err, "name one container, unit or process");
	}
	attach_target_processes(target, -1, &pids);
	if (pids_have(&pids, 1))
		return reject_init(err);
	if (file_contains(target, "cgroup.events", "frozen 1") ||
	    file_contains(target, "freezer.state", "FROZEN"))
		return error_set(err, "it is paused");
	if (!target->pid && pids.list.count)
		target->pid = pids.list.items[0];
	return 0;
}

static bool shares_namespace(pid_t one, pid_t other, const char *link)
{
	AUTO_FREE char *first = process_link(one, link), *second = process_link(other, link);

	return first && second && strcmp(first, second) == 0;
}

/*
 * The first process of a container stands for the whole container, if its cgroup holds nothing
 * else.
 */
static bool use_whole_container(struct attach_target *target)
{
	AUTO(pids_free) struct pids pids = { 0 };
	AUTO_FREE char *path = NULL;
	struct error ignored;
	bool own = cgroup_locate(target->pid, NULL, &path, &ignored) == 0 &&
		   use_cgroup(target, path, &ignored) == 0;

	if (own)
		attach_target_processes(target, -1, &pids);
	VEC_EACH(pid, &pids.list)
		own &= shares_namespace(*pid, target->pid, "ns/pid");
	if (!own)
		cgroup_close(&target->cgroup);
	return own;
}

static int add_process(struct attach_target *target, pid_t pid, bool alone, struct error *err)
{
	AUTO(text_free) struct text status = { 0 };
	struct proc_stat info;

	if (pid >= PID_LIMIT || process_read(pid, "status", &status) < 0 ||
	    !proc_stat_read(pid, &info))
		return error_code(err, ESRCH, "there is no such process");
	pid_t process = (pid_t)process_status_number(&status, "Tgid");

	if (process == 1)
		return reject_init(err);
	if (process == getpid())
		return error_set(err, "that is sysfault itself");
	if (info.is_kernel_thread)
		return error_set(err, "it is a kernel thread, and makes no system calls");
	if (process != pid) {
		error_fill(err, EINVAL, "that is a thread of process %d", process);
		return error_hint(err, "name the process, and pick the thread with comm=");
	}
	if (!target->pid)
		target->pid = pid;
	if (alone && process_status_number(&status, "NSpid") == 1 && use_whole_container(target))
		return 0;
	struct named_process named = { pid, (int)syscall(SYS_pidfd_open, pid, 0) };

	if (named.pidfd < 0)
		return error_sys(err, "cannot watch it");
	*VEC_ADD(&target->named) = named;
	if (named_process_has_exited(&named))
		return error_code(err, ESRCH, "it has exited");
	if (pid == target->pid || (shares_namespace(pid, target->pid, "ns/mnt") &&
				   shares_namespace(pid, target->pid, "root")))
		return 0;
	error_fill(err, EINVAL, "it does not see the same files as process %d", target->pid);
	return error_hint(err, "run one sysfault for each");
}

static int find_processes(struct attach_target *target, const struct attach_selector *selector,
			  struct error *err)
{
	const struct pids *pids = &selector->pids;

	target->label = attach_selector_text(selector);
	VEC_EACH(pid, &pids->list)
		if (add_process(target, *pid, pids->list.count == 1, err) < 0)
			return error_wrap(err, "process %d", *pid);
	return 0;
}

static int find_cgroup(const struct attach_selector *selector, struct cgroup_match *out,
		       struct error *err)
{
	if (selector->cgroup)
		return cgroup_match_path(selector->cgroup, out, err);
	if (selector->unit)
		return unit_find(selector->unit, out, err);
	if (selector->container)
		return container_find(selector->container, out, err);
	return error_set(err, "it may match several containers");
}

static void open_root(struct attach_target *target)
{
	AUTO_FREE char *link = xformat("/proc/%d/root", target->pid);

	if (!target->pid || shares_namespace(target->pid, getpid(), "ns/mnt"))
		return;
	target->root_fd = open(link, O_PATH | O_CLOEXEC);
	if (target->root_fd >= 0)
		target->root = xformat("/proc/self/fd/%d", target->root_fd);
}

int attach_target_open(const struct cgroup_match *match, struct attach_target *out,
		       struct error *err)
{
	*out = (struct attach_target){ .label = xstrdup(match->label),
				       .pid = match->pid,
				       .root_fd = -1 };
	if (use_cgroup(out, match->directory, err) < 0)
		return error_wrap(err, "%s", out->label);
	open_root(out);
	return 0;
}

int attach_target_find(const struct attach_selector *selector, struct attach_target *out,
		       struct error *err)
{
	AUTO(cgroup_match_free) struct cgroup_match found = { 0 };

	*out = (struct attach_target){ .root_fd = -1 };
	if (selector->pids.list.count) {
		if (find_processes(out, selector, err) < 0)
			return -1;
		open_root(out);
		return 0;
	}
	if (find_cgroup(selector, &found, err) < 0) {
		out->label = attach_selector_text(selector);
		return error_wrap(err, "%s", out->label);
	}
	if (attach_target_open(&found, out, err) < 0)
		return -1;
	out->may_be_empty = selector->cgroup;
	return 0;
}

void attach_target_close(struct attach_target *target)
{
	if (!target->label)
		return;
	cgroup_close(&target->cgroup);
	VEC_EACH(named, &target->named)
		fd_close(&named->pidfd);
	VEC_FREE(&target->named);
	fd_close(&target->root_fd);
	free(TAKE(target->root));
	free(TAKE(target->label));
}
