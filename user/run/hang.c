#include "run/hang.h"

#include "base/clock.h"
#include "model/backtrace.h"
#include "run/injection.h"
#include "run/wait.h"

#define SPIN_CPU (60 * MILLISECOND) /* without one sleep */
#define MAX_WATCH (2 * SECOND)

static bool is_awake(const struct scanned_thread *thread)
{
	/* "t": stopped for its tracer, which is busy looking at it. */
	return thread->state == 'R' || thread->state == 't';
}

static const struct scanned_thread *find_thread(const struct proc_scan *scan, pid_t tid)
{
	VEC_EACH(thread, &scan->threads)
		if (thread->tid == tid)
			return thread;
	return NULL;
}

pid_t find_spinning_thread(struct run *run)
{
	AUTO(proc_scan_free) struct proc_scan first = { 0 };
	uint64_t deadline = clock_now() + MAX_WATCH;

	proc_scan(&first);
	proc_scan(&run->scan);
	for (;;) {
		bool any_awake = false;

		VEC_EACH(before, &first.threads) {
			const struct scanned_thread *now = find_thread(&run->scan, before->tid);

			if (!now || !is_awake(now))
				before->state = 'S';
			else if (is_awake(before) && now->cpu_ns - before->cpu_ns >= SPIN_CPU)
				return now->tid;
			any_awake |= is_awake(before);
		}
		if (!any_awake || run->aborted || clock_now() > deadline)
			return 0;
		run_sleep(run, MILLISECOND);
		proc_scan(&run->scan);
	}
}

static void check_spinning(struct run *run, const char *when)
{
	if (!symptom_text(run->stats, SYMPTOM_SPIN) && find_spinning_thread(run))
		symptom_add(run->stats, SYMPTOM_SPIN, "a thread ran without ever sleeping %s",
			    when);
}

void check_spinning_and_disarm(struct run *run)
{
	if (run->armed && run_fired(run))
		check_spinning(run, "while the fault lasted");
	run_disarm(run);
}

bool is_sleeping(struct run *run)
{
	proc_scan(&run->scan);
	VEC_EACH(thread, &run->scan.threads) {
		const struct syscall *call = thread_blocked_call(thread->tid, NULL);

		if (call && syscall_is_among(call, "nanosleep clock_nanosleep restart_syscall"))
			return true;
	}
	return false;
}

/* The thread that was faulted; or else the youngest process, since parents wait for children. */
static pid_t pick_blocked(const struct run *run)
{
	const struct proc_scan *scan = &run->scan;

	if (find_thread(scan, run->recorder.faulted))
		return run->recorder.faulted;
	return scan->threads.count ? scan->threads.items[scan->threads.count - 1].pid : 0;
}

void describe_hang(struct run *run, enum symptom symptom, const char *what)
{
	pid_t spinner = find_spinning_thread(run), tid = spinner ? spinner : pick_blocked(run);
	const struct syscall *call = spinner ? NULL : thread_blocked_call(tid, NULL);
	struct engine *engine = run->engine;

	symptom_add(run->stats, symptom, "%s: it is %s%s", what,
		    spinner ? "spinning"
		    : call  ? "blocked in "
			    : "blocked",
		    call ? call->name : "");
	run->recorder.details.hang = spinner ? HANG_SPINNING : HANG_BLOCKED;
	if (tid && engine)
		run->recorder.details.hang_stack =
			backtrace_of_stack(engine_stop_and_unwind(engine, tid));
}

void count_resources(struct run *run)
{
	uint64_t deadline = clock_now() + run->spec->timeouts.disarm_after_ns;
	uint32_t usual = run->spec->golden_fd_count;
	struct run_stats *stats = run->stats;

	check_spinning(run, "after the faults had ended");
	for (;;) {
		proc_scan(&run->scan);
		stats->processes = run->scan.processes;
		stats->descriptors = proc_scan_descriptors(&run->scan);
		if (!usual || stats->descriptors < usual + LEAK_THRESHOLD || run->aborted ||
		    clock_now() > deadline)
			return;
		run_sleep(run, 5 * MILLISECOND);
	}
}
