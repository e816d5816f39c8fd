#include "throttle/io_cgroup.h"

#include "base/file.h"

#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define V2_FILE "io.max"

static const struct {
	const char *v1_file, *v2_key;
} names[SF_IO_DIRECTIONS][IO_UNITS] = {
	{ [IO_BYTES] = { "blkio.throttle.read_bps_device", " rbps=" },
	  [IO_REQUESTS] = { "blkio.throttle.read_iops_device", " riops=" } },
	{ [IO_BYTES] = { "blkio.throttle.write_bps_device", " wbps=" },
	  [IO_REQUESTS] = { "blkio.throttle.write_iops_device", " wiops=" } },
};

static bool open_with_limits(const char *path, struct io_cgroup *out)
{
	struct stat info;

	if (!path || cgroup_open(path, &out->cgroup, &(struct error){ 0 }) < 0)
		return false;
	out->is_v1 = faccessat(out->cgroup.fd, names[0][0].v1_file, F_OK, 0) == 0;
	if (fstat(out->cgroup.fd, &info) == 0 &&
	    (out->is_v1 || faccessat(out->cgroup.fd, V2_FILE, F_OK, 0) == 0)) {
		out->id = info.st_ino;
		return true;
	}
	cgroup_close(&out->cgroup);
	return false;
}

static bool open_of_process(pid_t pid, const char *controller, struct io_cgroup *out)
{
	AUTO_FREE char *path = NULL;

	return pid && cgroup_locate(pid, controller, &path, &(struct error){ 0 }) == 0 &&
	       open_with_limits(path, out);
}

/* A limit of v1 does not reach the cgroups below. */
static struct pids limited_processes(const struct io_cgroup *group)
{
	AUTO(text_free) struct text members = { 0 };
	AUTO(strings_free) struct strings lines = { 0 };
	struct pids pids = { 0 };

	if (group->is_v1)
		file_read_at(group->cgroup.fd, "cgroup.procs", &members);
	else
		pids_in_cgroup(group->cgroup.path, -1, &pids);
	strings_split(&lines, text_string(&members), "\n");
	VEC_EACH(line, &lines)
		*VEC_ADD(&pids.list) = (pid_t)strtol(*line, NULL, 10);
	pids_sort(&pids);
	return pids;
}

/* A process that was in one set both before and after it was not in the other; or 0. */
static pid_t first_outsider(const struct pids *before, const struct pids *other,
			    const struct pids *after)
{
	VEC_EACH(pid, &before->list)
		if (!pids_have(other, *pid) && pids_have(after, *pid) && *pid != getpid())
			return *pid;
	return 0;
}

static int check_members(const struct attach_target *target, const struct io_cgroup *group,
			 struct error *err)
{
	AUTO(pids_free) struct pids limited = limited_processes(group);
	AUTO(pids_free) struct pids own = { 0 };

	attach_target_processes(target, -1, &own);

	AUTO(pids_free) struct pids limited_later = limited_processes(group);
	AUTO(pids_free) struct pids own_later = { 0 };

	attach_target_processes(target, -1, &own_later);

	pid_t foreign = first_outsider(&limited, &own, &limited_later);
	pid_t missed = first_outsider(&own, &limited_later, &own_later);

	if (faccessat(group->cgroup.fd, "release_agent", F_OK, 0) == 0)
		error_fill(err, EPERM, "the target has no blkio cgroup of its own");
	else if (foreign)
		error_fill(err, EPERM,
			   "a limit on %s would also slow process %d, which is not the target's",
			   group->cgroup.path, foreign);
	else if (missed)
		error_fill(err, EPERM, "a limit on %s would miss the target's process %d",
			   group->cgroup.path, missed);
	else
		return 0;
	return error_hint(err, "use disk-slow:delay=T, or give the target one cgroup for its I/O, "
			       "as IOAccounting=yes does for a unit");
}

int io_cgroup_find(const struct attach_target *target, struct io_cgroup *out, struct error *err)
{
	if (!open_with_limits(target->cgroup.path, out) &&
	    !open_of_process(target->pid, NULL, out) &&
	    !open_of_process(target->pid, "blkio", out)) {
		error_fill(err, EOPNOTSUPP,
			   "the target's cgroup has neither " V2_FILE " nor blkio's limits");
		return error_hint(err, "use disk-slow:delay=T, or enable the io controller for it, "
				       "as IOAccounting=yes does for a unit");
	}
	if (check_members(target, out, err) < 0)
		return -1;
	if (faccessat(out->cgroup.fd, out->is_v1 ? names[0][0].v1_file : V2_FILE, W_OK,
		      AT_EACCESS) == 0)
		return 0;
	error_fill_errno(err, "cannot set the limits of %s", out->cgroup.path);
	return error_hint(err, "that needs root, and a writable mount of the cgroups");
}

int io_cgroup_reopen(struct io_cgroup *group)
{
	struct stat info;

	group->cgroup.fd = open(group->cgroup.path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return fstat(group->cgroup.fd, &info) == 0 && info.st_ino == group->id ? 0 : -1;
}

/* The number after `key` in the disk's line. A disk without a line, or with "max", has no limit. */
static int read_limit(const struct io_cgroup *group, const char *file, dev_t disk, const char *key,
		      uint64_t *out)
{
	AUTO(text_free) struct text text = { 0 };
	AUTO(strings_free) struct strings lines = { 0 };
	AUTO_FREE char *start = xformat("%u:%u ", major(disk), minor(disk));

	if (file_read_at(group->cgroup.fd, file, &text) < 0)
		return -1;
	strings_split(&lines, text_string(&text), "\n");
	*out = 0;
	VEC_EACH(line, &lines) {
		const char *found = after_prefix(*line, start) ? strstr(*line, key) : NULL;

		if (found)
			*out = strtoull(found + strlen(key), NULL, 10);
	}
	return 0;
}

int io_limits_read(const struct io_cgroup *group, dev_t disk, struct io_limits *out)
{
	for (int way = 0; way < SF_IO_DIRECTIONS; way++)
		for (int unit = 0; unit < IO_UNITS; unit++)
			if (read_limit(group, group->is_v1 ? names[way][unit].v1_file : V2_FILE,
				       disk, group->is_v1 ? " " : names[way][unit].v2_key,
				       &out->values[way][unit]) < 0)
				return -1;
	return 0;
}

static int write_limit(const struct io_cgroup *group, dev_t disk, int way, int unit, uint64_t limit)
{
	AUTO_FREE char *value = limit || group->is_v1 ? xformat("%" PRIu64, limit) : xstrdup("max");
	AUTO_FREE char *line = xformat("%u:%u%s%s", major(disk), minor(disk),
				       group->is_v1 ? " " : names[way][unit].v2_key, value);

	return file_write_at(group->cgroup.fd, group->is_v1 ? names[way][unit].v1_file : V2_FILE,
			     line);
}

/* Goes on after a failure, so that as much as possible is put back. */
int io_limits_write(const struct io_cgroup *group, dev_t disk, const struct io_limits *limits)
{
	struct io_limits now;
	int failure = 0;

	if (io_limits_read(group, disk, &now) < 0)
		return -1;
	for (int way = 0; way < SF_IO_DIRECTIONS; way++)
		for (int unit = 0; unit < IO_UNITS; unit++)
			if (now.values[way][unit] != limits->values[way][unit] &&
			    write_limit(group, disk, way, unit, limits->values[way][unit]) < 0)
				failure = errno;
	errno = failure;
	return failure ? -1 : 0;
}
