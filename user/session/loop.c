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
 * this closely, the tracer busy-waits for the next one. The time is long enough for the tracee's
 * own wake-up in a virtual machine.
 */
#define SPIN_TIME (120 * MICROSECOND)
#define POLL_INTERVAL (500 * MICROSECOND) /* poll this often even while spinning */

int loop_open(struct loop *loop, const int *signals, struct error *err)
{
	sigset_t wanted;

	sigemptyset(&wanted);
	sigaddset(&wanted, SIGCHLD);
	for (; *signals; signals++)
		sigaddset(&wanted, *signals);
	*loop = (struct loop){ .signals = signalfd(-1, &wanted, SFD_CLOEXEC | SFD_NONBLOCK) };
	if (loop->signals < 0)
		return error_sys(err, "cannot watch for signals");
	sigaddset(&wanted, SIGPIPE);
	sigprocmask(SIG_BLOCK, &wanted, &loop->old_mask);
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, &loop->old_sigchld);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	getrlimit(RLIMIT_NOFILE, &loop->old_files);
	rlim_t max = loop->old_files.rlim_max;

	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ max, max });
	return 0;
}

void loop_add(struct loop *loop, struct engine *engine)
{
	loop->engines[loop->engine_count++] = engine;
}

void loop_restore(const struct loop *loop)
{
	setrlimit(RLIMIT_NOFILE, &loop->old_files);
	sigaction(SIGCHLD, &loop->old_sigchld, NULL);
	sigprocmask(SIG_SETMASK, &loop->old_mask, NULL);
}

void loop_close(struct loop *loop)
{
	if (loop->signals > 0)
		fd_close(&loop->signals);
	VEC_FREE(&loop->waiting);
}

/*
 * Collects every pending waitpid result before handling any: waitpid always returns the same tracee
 * first, which would starve the others.
 */
static void collect(struct loop *loop)
{
	struct wait_result result;

	loop->waiting.count = loop->handled = 0;
	while ((result.pid = waitpid(-1, &result.wait_status, WNOHANG | WUNTRACED)) > 0)
		*VEC_ADD(&loop->waiting) = result;
	loop->no_children = result.pid < 0 && errno == ECHILD;
}

/* Returns whether one of the collected results is for the caller. */
static bool dispatch(struct loop *loop, struct loop_event *event)
{
	while (loop->handled < loop->waiting.count) {
		struct wait_result result = loop->waiting.items[loop->handled++];
		uint64_t arrived = clock_now();
		bool for_caller = true;

		for (size_t i = 0; i < loop->engine_count; i++)
			for_caller &= engine_handle_wait(loop->engines[i], result.pid,
							 result.wait_status);
		if (for_caller) {
			*event = (struct loop_event){ .kind = LOOP_CHILD,
						      .pid = result.pid,
						      .wait_status = result.wait_status };
			return true;
		}
		loop->stops_come_fast = arrived - loop->last_stop < SPIN_TIME;
		loop->last_stop = clock_now();
	}
	return false;
}

static bool keeps_spinning(const struct loop *loop, uint64_t now)
{
	return loop->may_spin && loop->stops_come_fast && now - loop->last_stop < SPIN_TIME;
}

static bool read_signal(const struct loop *loop, struct loop_event *event)
{
	struct signalfd_siginfo info;

	if (read(loop->signals, &info, sizeof(info)) != sizeof(info) || info.ssi_signo == SIGCHLD)
		return false;
	*event = (struct loop_event){ .kind = LOOP_SIGNAL,
				      .signal = (int)info.ssi_signo,
				      .from_terminal = info.ssi_code == SI_KERNEL };
	return true;
}

/* Polls the engines, then sleeps until `until` at most. Returns whether `event` was filled. */
static bool poll_once(struct loop *loop, struct pollfd *watch, uint64_t until,
		      struct loop_event *event)
{
	struct pollfd fds[2 + COUNT_OF(loop->engines)] = {
		{ .fd = loop->signals, .events = POLLIN },
		watch ? *watch : (struct pollfd){ .fd = -1 },
	};

	for (size_t i = 0; i < loop->engine_count; i++) {
		struct engine *engine = loop->engines[i];
		uint64_t due = engine_poll(engine);

		until = MIN(until, due);
		fds[2 + i] = (struct pollfd){ .fd = engine->fd, .events = POLLIN };
	}
	if (loop->ticker.tick) {
		uint64_t due = loop->ticker.tick(loop->ticker.context);

		until = MIN(until, due);
	}
	uint64_t now = clock_now();
	struct timespec timeout = clock_timespec(until > now ? until - now : 0);

	ppoll(fds, 2 + loop->engine_count, until == NEVER ? NULL : &timeout, NULL);
	loop->next_poll = clock_now() + POLL_INTERVAL;
	if (fds[0].revents && read_signal(loop, event))
		return true;
	if (!watch || !fds[1].revents)
		return false;
	watch->revents = fds[1].revents;
	*event = (struct loop_event){ .kind = LOOP_READY };
	return true;
}

struct loop_event loop_wait(struct loop *loop, struct pollfd *watch, uint64_t deadline)
{
	struct loop_event event;

	for (;;) {
		if (dispatch(loop, &event))
			return event;
		if (loop->no_children && loop->report_no_children)
			return (struct loop_event){ .kind = LOOP_NO_CHILDREN };
		uint64_t now = clock_now();
		bool spinning = keeps_spinning(loop, now), woken = false;

		if (now >= deadline)
			return (struct loop_event){ .kind = LOOP_DEADLINE };
		/*
		 * SIGCHLD stays pending from a child's state change until it is read, and collect()
		 * runs after that read.
		 */
		if (!spinning || now >= loop->next_poll)
			woken = poll_once(loop, watch, spinning ? now : deadline, &event);
		collect(loop);
		if (woken)
			return event;
	}
}
