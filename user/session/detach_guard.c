#include "session/detach_guard.h"

#include "model/event.h"

#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static _Noreturn void forward_signals(pid_t guard)
{
	static const int signals[] = { SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT };
	sigset_t wanted;
	int status = 0;

	sigemptyset(&wanted);
	for (size_t i = 0; i < COUNT_OF(signals); i++)
		sigaddset(&wanted, signals[i]);
	while (waitpid(guard, &status, WNOHANG) == 0) {
		int signal = sigwaitinfo(&wanted, NULL);

		if (signal > 0 && signal != SIGCHLD)
			kill(guard, signal);
	}
	_exit(wait_status_code(status));
}

int detach_guard_fork(pid_t *parent_pid, struct error *err)
{
	*parent_pid = getpid();
	fflush(NULL);

	pid_t guard = fork();

	if (guard < 0)
		return error_sys(err, "cannot start the process that traces");
	if (guard > 0)
		forward_signals(guard);
	/* Out of reach of a signal to the process group, or to all processes of sysfault's name. */
	setsid();
	prctl(PR_SET_NAME, "keeper");
	prctl(PR_SET_PDEATHSIG, DETACH_GUARD_SIGNAL);
	if (getppid() != *parent_pid)
		_exit(EXIT_SYSFAULT);
	return 0;
}
