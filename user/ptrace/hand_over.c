#include "ptrace/hand_over.h"

#include "base/clock.h"
#include "sandbox/proc_scan.h"

#include <signal.h>
#include <unistd.h>

#define STOP_TIMEOUT (2 * SECOND) /* a parent in vfork does not stop until its child has execed */

/*
 * Returns whether it was a tracee. One that is running is only interrupted, for the next attempt. A
 * signal that it has stopped for is delivered.
 */
static bool detach(pid_t tid)
{
	siginfo_t info = { 0 };

	if (ptrace(PTRACE_GETSIGINFO, tid, NULL, &info) < 0)
		return ptrace(PTRACE_INTERRUPT, tid, NULL, NULL) == 0;
	bool is_tracers = info.si_code == (SIGTRAP | 0x80) ||
			  (info.si_code > 0xff && (info.si_code & 0xff) == info.si_signo);

	ptrace(PTRACE_DETACH, tid, NULL, is_tracers ? 0L : info.si_signo);
	return true;
}

/* By /proc, since the tracer has not yet heard of the newest threads. A thread may still add one.
 */
static void detach_all(void)
{
	uint64_t deadline = clock_now() + STOP_TIMEOUT;
	AUTO(proc_scan_free) struct proc_scan scan = { 0 };

	for (bool any = true; any && clock_now() < deadline; usleep(1000)) {
		any = false;
		proc_scan(&scan);
		VEC_EACH(thread, &scan.threads)
			any |= detach(thread->tid);
	}
}

bool tracer_hand_over(struct tracer *tracer, const struct tracee *tracee)
{
	struct hand_over *wanted = tracer->run.hand_over;

	if (!wanted || wanted->tid != tracee->tid)
		return false;
	/* It takes this signal before it runs another instruction, and its siblings stop with it.
	 */
	tgkill(tracee->pid, tracee->tid, SIGSTOP);
	detach(tracee->tid);
	wanted->pid = tracee->pid;
	detach_all();
	map_free(&tracer->tracees, tracee_free);
	tracer->tracees = (struct map){ 0 };
	tracer->delayed_count = 0;
	return true;
}
