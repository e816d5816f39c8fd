#include "ptrace/hand_over.h"

#include "base/clock.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#define STOP_TIMEOUT (2 * SECOND) /* a parent in vfork does not stop until its child has execed */

/* Returns false while the thread has not stopped. A signal that it had stopped for is delivered. */
static bool detach(pid_t tid)
{
	siginfo_t info = { 0 };

	if (ptrace(PTRACE_GETSIGINFO, tid, NULL, &info) < 0)
		return ptrace(PTRACE_INTERRUPT, tid, NULL, NULL) < 0;
	bool is_tracers = info.si_code == (SIGTRAP | 0x80) ||
			  (info.si_code > 0xff && (info.si_code & 0xff) == info.si_signo);

	ptrace(PTRACE_DETACH, tid, NULL, is_tracers ? 0L : info.si_signo);
	return true;
}

/* Also the children that were born meanwhile, and that the tracer has not heard of. */
static void detach_unknown(void)
{
	siginfo_t info = { 0 };

	while (waitid(P_ALL, 0, &info, WSTOPPED | WNOHANG | __WALL) == 0 && info.si_pid) {
		detach(info.si_pid);
		info.si_pid = 0;
	}
}

bool tracer_hand_over(struct tracer *tracer, const struct tracee *tracee)
{
	struct hand_over *wanted = tracer->run.hand_over;
	uint64_t deadline = clock_now() + STOP_TIMEOUT;
	bool done = false;

	if (!wanted || wanted->tid != tracee->tid)
		return false;
	/* It takes this signal before it runs another instruction, and its siblings stop with it.
	 */
	tgkill(tracee->pid, tracee->tid, SIGSTOP);
	detach(tracee->tid);
	wanted->pid = tracee->pid;
	while (!done && clock_now() < deadline) {
		done = true;
		MAP_EACH(entry, &tracer->tracees)
			done &= detach((pid_t)entry->key);
		usleep(1000);
	}
	detach_unknown();
	map_free(&tracer->tracees, tracee_free);
	tracer->tracees = (struct map){ 0 };
	tracer->delayed_count = 0;
	return true;
}
