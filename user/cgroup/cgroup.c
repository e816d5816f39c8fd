#include "cgroup/cgroup.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/path.h"

#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#define DESTROY_TIMEOUT (10 * SECOND)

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
