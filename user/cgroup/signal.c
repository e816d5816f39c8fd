#include "cgroup/signal.h"

#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

static int signal_named(const struct attach_target *target, int signal)
{
	int result = -1;

	VEC_EACH(named, &target->named)
		if (syscall(SYS_pidfd_send_signal, named->pidfd, signal, NULL, 0) == 0)
			result = 0;
		else if (errno != ESRCH)
			return -1;
	return result;
}

/* The list is made first, so that it cannot include the instance that a supervisor starts next. */
static int signal_cgroup(const struct attach_target *target, int signal)
{
	AUTO(pids_free) struct pids all = { 0 };

	attach_target_processes(target, -1, &all);
	errno = ESRCH;
	if (!pids_have(&all, target->pid) || kill(target->pid, signal) < 0)
		return -1;
	VEC_EACH(pid, &all.list)
		if (signal == SIGKILL && *pid != target->pid)
			kill(*pid, signal);
	return 0;
}

int attach_target_signal(const struct attach_target *target, int signal, struct error *err)
{
	if ((target->cgroup.path ? signal_cgroup : signal_named)(target, signal) < 0)
		return error_sys(err, "cannot send a signal to %s", target->label);
	return 0;
}
