#include "session/loop.h"

#include "base/clock.h"
#include "base/file.h"

#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

/*
 * Waking a sleeping core costs more than all the rest of a stop. So while stops follow each other
 * this closely, the tracer stays awake for the next one. It is long enough for the tracee's own
 * wake-up in a virtual machine.
 */
#define SPIN (120 * MICROSECOND)
#define POLL_INTERVAL (500 * MICROSECOND) /* however busy the tracees keep us */

int supervisor_open(struct supervisor *supervisor, const int *signals, struct error *err)
{
	sigset_t wanted;

	sigemptyset(&wanted);
	sigaddset(&wanted, SIGCHLD);
	for (; *signals; signals++)
		sigaddset(&wanted, *signals);
	*supervisor =
		(struct supervisor){ .signals = signalfd(-1, &wanted, SFD_CLOEXEC | SFD_NONBLOCK) };
	if (supervisor->signals < 0)
		return error_sys(err, "cannot watch for signals");
	sigaddset(&wanted, SIGPIPE);
	sigprocmask(SIG_BLOCK, &wanted, &supervisor->old_mask);
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, &supervisor->old_sigchld);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	getrlimit(RLIMIT_NOFILE, &supervisor->old_files);
	rlim_t most = supervisor->old_files.rlim_max;

	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ most, most });
	return 0;
}

void supervisor_add(struct supervisor *supervisor, struct engine *engine)
{
	supervisor->engines[supervisor->engine_count++] = engine;
}

void supervisor_restore(const struct supervisor *supervisor)
{
	setrlimit(RLIMIT_NOFILE, &supervisor->old_files);
	sigaction(SIGCHLD, &supervisor->old_sigchld, NULL);
	sigprocmask(SIG_SETMASK, &supervisor->old_mask, NULL);
}

void supervisor_close(struct supervisor *supervisor)
{
	if (supervisor->signals > 0)
		fd_close(&supervisor->signals);
	VEC_FREE(&supervisor->waiting);
}

/*
 * Takes all that waitpid has before any is handled: it always offers the same tracee first, which
 * would starve the others.
 */
static void collect(struct supervisor *supervisor)
{
	struct wait_result result;

	supervisor->waiting.count = supervisor->handled = 0;
	while ((result.pid = waitpid(-1, &result.wait_status, WNOHANG | WUNTRACED)) > 0)
		*VEC_ADD(&supervisor->waiting) = result;
	supervisor->alone = result.pid < 0 && errno == ECHILD;
}

/* Returns whether one of the collected results is for the caller. */
static bool dispatch(struct supervisor *supervisor, struct wake *wake)
{
	while (supervisor->handled < supervisor->waiting.count) {
		struct wait_result result = supervisor->waiting.items[supervisor->handled++];
		uint64_t arrived = clock_now();
		bool for_caller = true;

		for (size_t i = 0; i < supervisor->engine_count; i++) {
			struct engine *engine = supervisor->engines[i];

			if (engine->ops->notice)
				for_caller &=
					engine->ops->notice(engine, result.pid, result.wait_status);
		}
		if (for_caller) {
			*wake = (struct wake){ .kind = WAKE_CHILD,
					       .pid = result.pid,
					       .wait_status = result.wait_status };
			return true;
		}
		supervisor->stops_come_fast = arrived - supervisor->last_stop < SPIN;
		supervisor->last_stop = clock_now();
	}
	return false;
}

static bool keeps_spinning(const struct supervisor *supervisor, uint64_t now)
{
	return supervisor->may_spin && supervisor->stops_come_fast &&
	       now - supervisor->last_stop < SPIN;
}

static bool read_signal(const struct supervisor *supervisor, struct wake *wake)
{
	struct signalfd_siginfo info;

	if (read(supervisor->signals, &info, sizeof(info)) != sizeof(info) ||
	    info.ssi_signo == SIGCHLD)
		return false;
	*wake = (struct wake){ .kind = WAKE_SIGNAL,
			       .signal = (int)info.ssi_signo,
			       .from_terminal = info.ssi_code == SI_KERNEL };
	return true;
}

/* Lets the engines work, then sleeps until `until` at most. Returns whether `wake` was filled. */
static bool doze(struct supervisor *supervisor, struct pollfd *watch, uint64_t until,
		 struct wake *wake)
{
	struct pollfd fds[2 + COUNT_OF(supervisor->engines)] = {
		{ .fd = supervisor->signals, .events = POLLIN },
		watch ? *watch : (struct pollfd){ .fd = -1 },
	};

	for (size_t i = 0; i < supervisor->engine_count; i++) {
		struct engine *engine = supervisor->engines[i];
		uint64_t due = engine->ops->work ? engine->ops->work(engine) : NEVER;

		until = MIN(until, due);
		fds[2 + i] = (struct pollfd){ .fd = engine->fd, .events = POLLIN };
	}
	if (supervisor->ticker.tick) {
		uint64_t due = supervisor->ticker.tick(supervisor->ticker.context);

		until = MIN(until, due);
	}
	uint64_t now = clock_now();
	struct timespec patience = clock_timespec(until > now ? until - now : 0);

	ppoll(fds, 2 + supervisor->engine_count, until == NEVER ? NULL : &patience, NULL);
	supervisor->next_poll = clock_now() + POLL_INTERVAL;
	if (fds[0].revents && read_signal(supervisor, wake))
		return true;
	if (!watch || !fds[1].revents)
		return false;
	watch->revents = fds[1].revents;
	*wake = (struct wake){ .kind = WAKE_READY };
	return true;
}

struct wake supervisor_wait(struct supervisor *supervisor, struct pollfd *watch, uint64_t deadline)
{
	struct wake wake;

	for (;;) {
		if (dispatch(supervisor, &wake))
			return wake;
		if (supervisor->alone && supervisor->wants_alone)
			return (struct wake){ .kind = WAKE_ALONE };
		uint64_t now = clock_now();
		bool spinning = keeps_spinning(supervisor, now), woken = false;

		if (now >= deadline)
			return (struct wake){ .kind = WAKE_DEADLINE };
		/* SIGCHLD is pending from a child's change until it is read, and collect() follows
		 * that. */
		if (!spinning || now >= supervisor->next_poll)
			woken = doze(supervisor, watch, spinning ? now : deadline, &wake);
		collect(supervisor);
		if (woken)
			return wake;
	}
}
