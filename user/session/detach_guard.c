#include "session/detach_guard.h"

#include "model/event.h"

#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static _Noreturn void stand_in_front(pid_t keeper)
{
	static const int signals[] = { SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT };
	sigset_t wanted;
	int status = 0;

	sigemptyset(&wanted);
	for (size_t i = 0; i < COUNT_OF(signals); i++)
		sigaddset(&wanted, signals[i]);
	while (waitpid(keeper, &status, WNOHANG) == 0) {
		int signal = sigwaitinfo(&wanted, NULL);

		if (signal > 0 && signal != SIGCHLD)
			kill(keeper, signal);
	}
	_exit(wait_status_code(status));
}

int keeper_take_over(pid_t *front, struct error *err)
{
	*front = getpid();
	fflush(NULL);

	pid_t keeper = fork();

	if (keeper < 0)
		return error_sys(err, "cannot start the process that traces");
	if (keeper > 0)
		stand_in_front(keeper);
	/* Out of reach of a signal to the process group, or to all processes of sysfault's name. */
	setsid();
	prctl(PR_SET_NAME, "keeper");
	prctl(PR_SET_PDEATHSIG, KEEPER_ORPHANED);
	if (getppid() != *front)
		_exit(EXIT_SYSFAULT);
	return 0;
}
