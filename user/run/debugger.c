#include "run/debugger.h"

#include "base/file.h"
#include "base/process.h"

#include <linux/capability.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#define EXIT_NOT_STARTED 127
#define QUIET_SIGNALS "pipe handle SIGCONT SIGSTOP nostop noprint nopass | cat >/dev/null"
#define SCRIPT "/dev/fd/3" /* commands that gdb writes for itself */

/* gdb selects a thread only by a number of its own, whose order differs between its versions. */
static char *thread_search_command(pid_t tid)
{
	return xformat("pipe thread find LWP.%d[^0-9] | "
		       "sed -n 's/^Thread \\([0-9]*\\) .*/thread \\1/p' >" SCRIPT,
		       tid);
}

/* Under Yama, a process that is no ancestor of the target needs this. Exec would drop it. */
static void keep_right_to_trace(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };

	if (syscall(SYS_capget, &header, sets) < 0)
		return;
	sets[0].inheritable |= CAP_TO_MASK(CAP_SYS_PTRACE);
	if (syscall(SYS_capset, &header, sets) == 0)
		prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, CAP_SYS_PTRACE, 0, 0);
}

/* The caller must ignore SIGTTOU. */
static void give_terminal(pid_t group)
{
	tcsetpgrp(STDIN_FILENO, group);
}

static _Noreturn void exec_debugger(const struct debuggee *debuggee, bool takes_terminal)
{
	AUTO_FREE char *pid = xformat("%d", debuggee->pid);
	AUTO_FREE char *find = thread_search_command(debuggee->tid);
	/* Without SIGCONT, threads that the program starts later would begin stopped. */
	AUTO_FREE char *wake = xformat("shell kill -CONT %d", debuggee->pid);

	/* Ctrl-C is then for gdb alone. Nothing could bring it back after a Ctrl-Z. */
	setpgid(0, 0);
	if (takes_terminal)
		give_terminal(getpid());
	signal(SIGTSTP, SIG_IGN);
	keep_right_to_trace();
	close_range(STDERR_FILENO + 1, ~0U, 0);
	if (memfd_create("script", 0) == STDERR_FILENO + 1)
		execlp(DEBUGGER, DEBUGGER, "-q", "-iex", QUIET_SIGNALS, "-p", pid, "-ex", wake,
		       "-ex", find, "-ex", "source " SCRIPT, "-ex", "backtrace", NULL);
	_exit(EXIT_NOT_STARTED);
}

/* Only the children of this process are in the sandbox's PID namespace, and end with it. */
static _Noreturn void enter_and_wait(const struct debuggee *debuggee, int init, bool takes_terminal)
{
	pid_t child = setns(init, CLONE_NEWPID | CLONE_NEWNS) < 0 || chdir(debuggee->directory) < 0
			      ? -1
			      : fork();

	if (child == 0)
		exec_debugger(debuggee, takes_terminal);
	int status = child < 0 ? -1 : process_reap(child);

	_exit(child < 0 || (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_NOT_STARTED));
}

int debugger_run(const struct debuggee *debuggee, struct error *err)
{
	AUTO_FD int init = (int)syscall(SYS_pidfd_open, debuggee->init, 0);
	pid_t foreground = tcgetpgrp(STDIN_FILENO);
	bool takes_terminal = foreground >= 0 && foreground == getpgid(getppid());
	struct termios modes;

	if (init < 0)
		return error_sys(err, "cannot enter the sandbox");
	signal(SIGTTOU, SIG_IGN);
	tcgetattr(STDIN_FILENO, &modes);
	pid_t child = fork();

	if (child == 0)
		enter_and_wait(debuggee, init, takes_terminal);
	int status = child < 0 ? -1 : process_reap(child);

	if (takes_terminal) {
		tcsetattr(STDIN_FILENO, TCSANOW, &modes);
		give_terminal(foreground);
	}
	return status ? error_set(err, "cannot start " DEBUGGER " in the sandbox") : 0;
}
