#include "cgroup/temporary.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"

#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static _Noreturn void cleanup_main(int owner, const char *path)
{
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	setsid();
	prctl(PR_SET_NAME, "janitor");
	fd_close_others(0, &owner, 1);
	if (TEMP_FAILURE_RETRY(poll(&(struct pollfd){ .fd = owner, .events = POLLIN }, 1, -1)) == 1)
		cgroup_destroy(path);
	_exit(0);
}

int temporary_cgroup_make(const char *controller, struct temporary_cgroup *out, struct error *err)
{
	AUTO_FREE char *parent = NULL;

	if (cgroup_locate(getpid(), controller, &parent, err) < 0)
		return -1;
	/* The pid alone could be that of a sysfault in another PID namespace. */
	AUTO_FREE char *path =
		xformat("%s/sysfault-%d-%x", parent, getpid(), (uint32_t)clock_now());
	AUTO_FD int self = (int)syscall(SYS_pidfd_open, getpid(), 0);

	/* With no exit signal, the janitor is not among the children that waitpid waits for. */
	out->cleanup_pid = self < 0 ? -1 : process_clone(0, 0, -1);
	if (out->cleanup_pid == 0)
		cleanup_main(self, path);
	if (out->cleanup_pid < 0)
		return error_sys(err, "cannot start the process that cleans up cgroups");
	if (cgroup_create(path, &out->group, err) == 0)
		return 0;
	temporary_cgroup_remove(out);
	return -1;
}

void temporary_cgroup_remove(struct temporary_cgroup *cgroup)
{
	if (cgroup->group.path)
		cgroup_destroy(cgroup->group.path);
	cgroup_close(&cgroup->group);
	if (cgroup->cleanup_pid > 0) {
		kill(cgroup->cleanup_pid, SIGKILL);
		process_reap(cgroup->cleanup_pid);
	}
	cgroup->cleanup_pid = 0;
}
