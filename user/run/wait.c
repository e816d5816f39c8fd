#include "run/wait.h"

#include "run/limits.h"
#include "sandbox/deadlock.h"

#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

/* A parent waits for a child that is dead already until we, its tracer, have seen it die. */
static bool has_pending_child(const struct loop *loop)
{
	siginfo_t info = { 0 };

	waitid(P_ALL, 0, &info, WEXITED | WSTOPPED | WNOHANG | WNOWAIT);
	return info.si_pid || loop->handled < loop->waiting.count;
}

static void check_deadlock(struct run *run)
{
	/* A service, which no scan shows, may be working on its reply. */
	bool may_be = run->sees_timers && !run->target->services.list.count &&
		      !run->helper.running &&
		      !engine_rule_counts(run->engine, run->rule_count).matched &&
		      !has_pending_child(&run->loop);
	uint64_t state = may_be ? blocked_state_hash(&run->scan) : 0;

	run->blocked_until = clock_now();
	if (!state || state != run->blocked_state)
		run->blocked_from = run->blocked_until;
	run->blocked_state = state;
}

bool run_is_deadlocked(const struct run *run, uint64_t since)
{
	return run->blocked_from < run->blocked_until && since < run->blocked_until - POLL_INTERVAL;
}

/* A server that puts itself in the background lives on as its oldest process. */
static bool follow_daemon(struct run *run)
{
	proc_scan(&run->scan);
	VEC_EACH(thread, &run->scan.threads) {
		/* The daemon, which has left our session, may answer before its parent is gone. */
		bool may_be =
			!run->stats->became_ready || (!run->stopping && getsid(thread->pid) != 1);

		if (!may_be || getpgid(thread->pid) == run->helper.child.pid)
			continue;
		run->recorder.main = run->main.child.pid = thread->pid;
		return true;
	}
	return false;
}

static void child_ended(struct run *run, const struct loop_event *event)
{
	struct run_process *process = event->pid == run->main.child.pid	    ? &run->main
				      : event->pid == run->helper.child.pid ? &run->helper
									    : NULL;

	if (WTERMSIG(event->wait_status) == SIGKILL)
		check_memory_kills(run);
	if (!process || (process == &run->main && !event->wait_status &&
			 target_is_server(run->target) && follow_daemon(run)))
		return;
	process->running = false;
	process->wait_status = event->wait_status;
}

bool run_wait(struct run *run, struct pollfd *watch, uint64_t deadline)
{
	if (run->aborted)
		return false;
	struct loop_event event = loop_wait(&run->loop, watch, MIN(deadline, run->next_poll_ns));

	if (run->recorder.hand_over.pid) {
		run->aborted = true;
		return false;
	}
	if (event.kind == LOOP_CHILD && !WIFSTOPPED(event.wait_status))
		child_ended(run, &event);
	if (clock_now() >= run->next_poll_ns) {
		check_limits(run);
		run->next_poll_ns = clock_now() + POLL_INTERVAL;
		check_deadlock(run);
	}
	run->aborted |= recorder_has_seen_enough(&run->recorder);
	return event.kind == LOOP_READY;
}

void run_sleep(struct run *run, uint64_t duration)
{
	for (uint64_t deadline = clock_now() + duration; !run->aborted && clock_now() < deadline;)
		run_wait(run, NULL, deadline);
}

bool run_await(struct run *run, const struct run_process *process, uint64_t deadline)
{
	uint64_t start = clock_now();

	while (process->running && !run->aborted && clock_now() < deadline &&
	       !run_is_deadlocked(run, start))
		run_wait(run, NULL, deadline);
	return !process->running;
}

void run_await_rest(struct run *run, uint64_t deadline)
{
	struct loop *loop = &run->loop;

	loop->report_no_children = true;
	do
		run_wait(run, NULL, deadline);
	while (!run->aborted && clock_now() < deadline &&
	       (!loop->no_children || loop->handled < loop->waiting.count));
	loop->report_no_children = false;
}
