#include "session/foreground.h"

#include "base/clock.h"

#include <sys/wait.h>
#include <unistd.h>

#define GRACE (3 * SECOND) /* for a command that is told to end, before it is killed */

struct foreground {
	pid_t command;
	bool running;
	int wait_status;
	bool ending;
	uint64_t deadline;
	bool stop_requested, command_stopped;
};

const int *foreground_signals(void)
{
	static const int signals[] = { SIGINT,	SIGTERM, SIGHUP,  SIGQUIT, SIGUSR1, SIGUSR2,
				       SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT, 0 };

	return signals;
}

static bool is_ignored(int signal)
{
	struct sigaction action;

	return sigaction(signal, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

static void handle_signal(struct foreground *state, const struct loop_event *event)
{
	int signal = event->signal;

	if (state->running && (!event->from_terminal || signal == SIGHUP))
		kill(state->command, signal);
	if (signal == SIGCONT) {
		state->stop_requested = state->command_stopped = false;
	} else if (signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU) {
		state->stop_requested = true;
	} else if (signal != SIGUSR1 && signal != SIGUSR2 && !is_ignored(signal)) {
		state->ending = true;
		/* The command decides what Ctrl-C means: an editor or a shell keeps running. */
		if (state->deadline == NEVER && (!event->from_terminal || signal == SIGHUP))
			state->deadline = clock_now() + GRACE;
	}
}

int foreground_wait(struct loop *loop, pid_t command)
{
	struct foreground state = { .command = command, .running = true, .deadline = NEVER };

	loop->report_no_children = true;
	while (state.running || !state.ending) {
		struct loop_event event = loop_wait(loop, NULL, state.deadline);

		if (event.kind == LOOP_NO_CHILDREN)
			break;
		if (event.kind == LOOP_SIGNAL) {
			handle_signal(&state, &event);
		} else if (event.kind == LOOP_DEADLINE) {
			kill(command, SIGKILL);
			state.deadline = NEVER;
		} else if (state.running && event.pid == command) {
			state.running = state.command_stopped = WIFSTOPPED(event.wait_status);
			state.wait_status = event.wait_status;
		}
		/*
		 * Stop only after the command has, since its SIGTSTP handler needs a running
		 * tracer.
		 */
		if (state.stop_requested && (state.command_stopped || !state.running)) {
			state.stop_requested = false;
			kill(getpid(), SIGSTOP);
		}
	}
	return state.wait_status;
}

void foreground_reap(void)
{
	uint64_t deadline = clock_now() + SECOND;

	for (pid_t pid = 0; pid >= 0 && clock_now() < deadline;) {
		int status = 0;

		pid = waitpid(-1, &status, WNOHANG);
		/* A tracee that was forked too late to be killed with the others. */
		if (pid > 0 && WIFSTOPPED(status))
			kill(pid, SIGKILL);
		if (pid == 0)
			usleep(500);
	}
}
