#include "run/kill.h"

#include "base/clock.h"
#include "run/injection.h"
#include "run/processes.h"
#include "run/wait.h"
#include "sandbox/sandbox.h"

#include <unistd.h>

#define DEATH_TIMEOUT (10 * SECOND)

void kill_spare_running(struct run *run)
{
	proc_scan(&run->scan);
	VEC_EACH(thread, &run->scan.threads)
		if (thread->pid == thread->tid)
			*VEC_ADD(&run->set_up_groups) = getpgid(thread->pid);
}

/* A client that is under way lives on, since the reply that it has received counts. */
bool kill_spares(const struct run *run, pid_t pid)
{
	pid_t group = getpgid(pid);

	VEC_EACH(spared, &run->set_up_groups)
		if (*spared == group)
			return true;
	return run->helper.running && group == run->helper.child.pid;
}

/* Returns whether any process was still alive. */
static bool signal_target(struct run *run)
{
	bool any = false;

	proc_scan(&run->scan);
	VEC_EACH(thread, &run->scan.threads) {
		if (kill_spares(run, thread->pid))
			continue;
		kill(thread->pid, SIGKILL);
		any = true;
	}
	return any;
}

static bool has_target_process(struct run *run)
{
	proc_scan(&run->scan);
	VEC_EACH(thread, &run->scan.threads)
		if (!kill_spares(run, thread->pid))
			return true;
	return false;
}

void await_target_processes(struct run *run, uint64_t deadline)
{
	if (!run->set_up_groups.count) {
		run_await_rest(run, deadline);
		return;
	}
	/* The last wait reaps those that the scan no longer shows. */
	for (bool alive = true; alive && !run->aborted && clock_now() < deadline;) {
		alive = has_target_process(run);
		run_sleep(run, MILLISECOND / 4);
	}
}

void kill_by_fault(struct run *run, size_t fault)
{
	run->crash = &run->spec->faults->faults[fault];
	recorder_count_fired(&run->recorder, fault, 1);
	run->recorder.stopped = true;
	run_disarm(run);
	signal_target(run);
}

void kill_and_wait(struct run *run)
{
	uint64_t deadline = clock_now() + DEATH_TIMEOUT;

	run_stop_recording(run);
	run->helper.running = false;
	if (!run->set_up_groups.count) {
		sandbox_signal_others(SIGKILL);
		run_await_rest(run, deadline);
	}
	/* The last wait reaps those that the scan no longer shows. */
	for (bool alive = run->set_up_groups.count; alive && clock_now() < deadline;) {
		alive = signal_target(run);
		run_sleep(run, MILLISECOND / 4);
	}
	run->main.running = false;
}
