/* Finding a subject, and refusing the ones that must not be faulted. */
#include "cgroup/attach_target.h"

#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "cgroup/container.h"
#include "cgroup/unit.h"

#include <inttypes.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PID_LIMIT (1 << 22)

static bool has_file(const struct attach_target *subject, const char *name)
{
	return faccessat(subject->cgroup.fd, name, F_OK, 0) == 0;
}

static bool file_says(const struct attach_target *subject, const char *name, const char *words)
{
	AUTO(text_free) struct text text = { 0 };

	file_read_at(subject->cgroup.fd, name, &text);
	return strstr(text_string(&text), words);
}

static int refuse_init(struct error *err)
{
	error_fill(err, EPERM, "it takes in pid 1, on which the whole machine depends");
	return error_hint(err, "name one container, unit or process");
}

static int take_cgroup(struct attach_target *subject, const char *path, struct error *err)
{
	AUTO(pids_free) struct pids pids = { 0 };
	struct statfs system;

	if (cgroup_open(path, &subject->cgroup, err) < 0)
		return -1;
	if (fstatfs(subject->cgroup.fd, &system) < 0 ||
	    (system.f_type != CGROUP2_SUPER_MAGIC && system.f_type != CGROUP_SUPER_MAGIC))
		return error_set(err, "%s is not a cgroup", path);
	subject->is_v1 = system.f_type == CGROUP_SUPER_MAGIC;
	if (subject->is_v1 ? has_file(subject, "release_agent")
			   : !has_file(subject, "cgroup.type")) {
		error_fill(err, EPERM, "it is the root cgroup, which holds every process");
		return error_hint(err, "name one container, unit or process");
	}
	attach_target_processes(subject, -1, &pids);
	if (pids_have(&pids, 1))
		return refuse_init(err);
	if (file_says(subject, "cgroup.events", "frozen 1") ||
	    file_says(subject, "freezer.state", "FROZEN"))
		return error_set(err, "it is paused");
	if (!subject->pid && pids.list.count)
		subject->pid = pids.list.items[0];
	return 0;
}

/* A folder, or a path within the v2 hierarchy as /proc/PID/cgroup shows it. */
static int find_cgroup(struct attach_target *subject, const char *typed, struct error *err)
{
	AUTO_FREE char *directory = realpath(typed, NULL);
	AUTO_FREE char *procs = directory ? path_join(directory, "cgroup.procs") : NULL;
	AUTO_FREE char *member = path_join("/", typed);
	AUTO_FREE char *inside = NULL;

	subject->label = xformat("cgroup %s", typed);
	subject->may_be_empty = true;
	if (procs && access(procs, F_OK) == 0)
		return take_cgroup(subject, directory, err);
	if (cgroup_dir(member, NULL, &inside, err) == 0 && access(inside, F_OK) == 0)
		return take_cgroup(subject, inside, err);
	return error_code(err, ENOENT,
			  directory ? "it is not a cgroup" : "there is no such cgroup");
}

static bool shares_namespace(pid_t one, pid_t other, const char *link)
{
	AUTO_FREE char *first = process_link(one, link), *second = process_link(other, link);

	return first && second && strcmp(first, second) == 0;
}

/* The first process of a container stands for all of it, if its cgroup holds nothing else. */
static bool take_whole_container(struct attach_target *subject)
{
	AUTO(pids_free) struct pids pids = { 0 };
	AUTO_FREE char *path = NULL;
	struct error ignored;
	bool own = cgroup_locate(subject->pid, NULL, &path, &ignored) == 0 &&
		   take_cgroup(subject, path, &ignored) == 0;

	if (own)
		attach_target_processes(subject, -1, &pids);
	VEC_EACH(pid, &pids.list)
		own &= shares_namespace(*pid, subject->pid, "ns/pid");
	if (!own)
		cgroup_close(&subject->cgroup);
	return own;
}

static int find_process(struct attach_target *subject, uint64_t pid, struct error *err)
{
	AUTO(text_free) struct text status = { 0 };
	struct proc_stat facts;

	subject->label = xformat("process %" PRIu64, pid);
	if (pid >= PID_LIMIT || process_read((pid_t)pid, "status", &status) < 0 ||
	    !proc_stat_read((pid_t)pid, &facts))
		return error_code(err, ESRCH, "there is no such process");
	subject->pid = (pid_t)process_status_number(&status, "Tgid");
	if (subject->pid == 1)
		return refuse_init(err);
	if (subject->pid == getpid())
		return error_set(err, "that is sysfault itself");
	if (facts.is_kernel_thread)
		return error_set(err, "it is a kernel thread, and makes no system calls");
	if (subject->pid != (pid_t)pid) {
		error_fill(err, EINVAL, "that is a thread of process %d", subject->pid);
		return error_hint(err, "name the process, and pick the thread with comm=");
	}
	if (process_status_number(&status, "NSpid") == 1 && take_whole_container(subject))
		return 0;
	subject->pidfd = (int)syscall(SYS_pidfd_open, subject->pid, 0);
	if (subject->pidfd < 0)
		return error_sys(err, "cannot watch it");
	return attach_target_state(subject) == SUBJECT_GONE
		       ? error_code(err, ESRCH, "it has exited")
		       : 0;
}

static int find_named(struct attach_target *subject, const struct attach_selector *where,
		      struct error *err)
{
	AUTO(sighting_free) struct sighting found = { 0 };

	subject->label = where->unit ? xformat("unit %s", where->unit)
				     : xformat("container %s", where->container);
	if ((where->unit ? unit_find(where->unit, &found, err)
			 : container_find(where->container, &found, err)) < 0)
		return -1;
	free(subject->label);
	subject->label = TAKE(found.label);
	subject->pid = found.pid;
	return take_cgroup(subject, found.directory, err);
}

static void open_root(struct attach_target *subject)
{
	AUTO_FREE char *link = xformat("/proc/%d/root", subject->pid);

	if (!subject->pid || shares_namespace(subject->pid, getpid(), "ns/mnt"))
		return;
	subject->root_fd = open(link, O_PATH | O_CLOEXEC);
	if (subject->root_fd >= 0)
		subject->root = xformat("/proc/self/fd/%d", subject->root_fd);
}

int attach_target_find(const struct attach_selector *where, struct attach_target *out,
		       struct error *err)
{
	int result = 0;

	*out = (struct attach_target){ .pidfd = -1, .root_fd = -1 };
	if (where->cgroup)
		result = find_cgroup(out, where->cgroup, err);
	else if (where->pid)
		result = find_process(out, where->pid, err);
	else
		result = find_named(out, where, err);
	if (result < 0)
		return error_wrap(err, "%s", out->label);
	open_root(out);
	return 0;
}

void attach_target_close(struct attach_target *subject)
{
	if (!subject->label)
		return;
	cgroup_close(&subject->cgroup);
	fd_close(&subject->pidfd);
	fd_close(&subject->root_fd);
	free(TAKE(subject->root));
	free(TAKE(subject->label));
}
