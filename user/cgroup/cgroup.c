#include "cgroup/cgroup.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/mounts.h"
#include "base/path.h"
#include "base/process.h"

#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#define DESTROY_TIMEOUT (10 * SECOND)

static bool list_has(const char *list, const char *item)
{
	AUTO(strings_free) struct strings items = { 0 };

	strings_split(&items, list, ",");
	return strings_find(&items, item) >= 0;
}

/* The lines have the form ID:CONTROLLERS:PATH. */
char *cgroup_membership(const char *table, const char *controller)
{
	AUTO_FREE char *copy = xstrdup(table);

	for (char *rest = copy, *line = NULL; (line = strsep(&rest, "\n"));) {
		strsep(&line, ":");
		const char *controllers = strsep(&line, ":");

		if (line && (controller ? list_has(controllers, controller) : !*controllers))
			return xstrdup(line);
	}
	return NULL;
}

static bool is_hierarchy(const struct mount_entry *mount, const char *controller)
{
	if (!controller)
		return strcmp(mount->type, "cgroup2") == 0;
	return strcmp(mount->type, "cgroup") == 0 && list_has(mount->options, controller);
}

int cgroup_dir(const char *member, const char *controller, char **out, struct error *err)
{
	AUTO(mounts_free) struct mounts mounts = { 0 };
	const char *kind = controller ? controller : "v2";

	if (mounts_read(&mounts, err) < 0)
		return -1;
	VEC_EACH(mount, &mounts.entries) {
		if (!is_hierarchy(mount, controller) || !path_is_under(member, mount->root))
			continue;
		const char *below = member + strlen(mount->root);

		below += strspn(below, "/");
		/* That is how a cgroup outside our cgroup namespace is shown. */
		if (path_is_under(below, ".."))
			continue;
		*out = path_join(mount->point, below);
		return 0;
	}
	error_fill(err, ENOENT, "no mount of the %s cgroup hierarchy shows %s", kind, member);
	return error_hint(err, "mount one: mount -t cgroup2 none /sys/fs/cgroup");
}

int cgroup_locate(pid_t pid, const char *controller, char **out, struct error *err)
{
	AUTO(text_free) struct text table = { 0 };

	process_read(pid, "cgroup", &table);
	AUTO_FREE char *member = cgroup_membership(text_string(&table), controller);

	if (member)
		return cgroup_dir(member, controller, out, err);
	return error_code(err, ENOENT, "process %d is in no %s cgroup", pid,
			  controller ? controller : "v2");
}

int cgroup_open(const char *path, struct cgroup *out, struct error *err)
{
	out->fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (out->fd < 0)
		return error_sys(err, "cannot open the cgroup %s", path);
	out->path = xstrdup(path);
	return 0;
}

int cgroup_create(const char *path, struct cgroup *out, struct error *err)
{
	if (mkdir(path, 0755) == 0)
		return cgroup_open(path, out, err);
	error_fill_errno(err, "cannot make the cgroup %s", path);
	return error_hint(err, "run as root, or in a delegated cgroup");
}

void cgroup_close(struct cgroup *cgroup)
{
	if (cgroup->path)
		fd_close(&cgroup->fd);
	free(TAKE(cgroup->path));
}

static void kill_members(const char *path)
{
	AUTO_FD int directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	AUTO(text_free) struct text members = { 0 };
	AUTO(strings_free) struct strings pids = { 0 };

	if (file_write_at(directory, "cgroup.kill", "1") == 0)
		return;
	/* v1 has no cgroup.kill. A process outside our PID namespace is listed as 0. */
	file_read_at(directory, "cgroup.procs", &members);
	strings_split(&pids, text_string(&members), "\n");
	VEC_EACH(text, &pids) {
		pid_t pid = (pid_t)strtol(*text, NULL, 10);

		if (pid > 0)
			kill(pid, SIGKILL);
	}
}

static bool try_destroy(const char *path)
{
	AUTO(strings_free) struct strings names = { 0 };

	if (rmdir(path) == 0 || errno != EBUSY)
		return true;
	kill_members(path);
	dir_list(AT_FDCWD, path, &names);
	VEC_EACH(name, &names) {
		AUTO_FREE char *child = path_join(path, *name);

		try_destroy(child);
	}
	return rmdir(path) == 0;
}

void cgroup_destroy(const char *path)
{
	uint64_t deadline = clock_now() + DESTROY_TIMEOUT;

	while (!try_destroy(path) && clock_now() < deadline)
		usleep(1000);
}
