#include "base/janitor.h"

#include "base/file.h"
#include "base/process.h"

#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool await_death(int owner)
{
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	setsid();
	prctl(PR_SET_NAME, "janitor");
	fd_close_others(0, &owner, 1);
	return TEMP_FAILURE_RETRY(poll(&(struct pollfd){ .fd = owner, .events = POLLIN }, 1, -1)) ==
	       1;
}

pid_t janitor_start(void (*clean_up)(const void *context), const void *context)
{
	AUTO_FD int self = (int)syscall(SYS_pidfd_open, getpid(), 0);
	int ready[2];

	if (self < 0 || pipe2(ready, O_CLOEXEC) < 0)
		return -1;
	AUTO_FD int reader = ready[0], writer = ready[1];
	/* With no exit signal, the janitor is not among the children that waitpid waits for. */
	pid_t pid = process_clone(0, 0, -1);
	char nothing;

	if (pid == 0) {
		if (await_death(self))
			clean_up(context);
		_exit(0);
	}
	fd_close(&writer);
	/* It closes the pipe once a signal to this process group no longer reaches it. */
	if (pid > 0)
		TEMP_FAILURE_RETRY(read(reader, &nothing, 1));
	return pid;
}

void janitor_dismiss(pid_t *janitor)
{
	if (*janitor > 0) {
		kill(*janitor, SIGKILL);
		process_reap(*janitor);
	}
	*janitor = 0;
}
