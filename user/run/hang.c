#include "run/hang.h"

#include "base/clock.h"
#include "model/backtrace.h"

#define SPIN_CPU (60 * MILLISECOND) /* without one sleep */
#define MAX_WATCH (2 * SECOND)

static bool is_awake(const struct scanned_thread *thread)
{
	/* "t": stopped for its tracer, which is busy looking at it. */
	return thread->state == 'R' || thread->state == 't';
}

static const struct scanned_thread *find_thread(const struct proc_scan *census, pid_t tid)
{
	VEC_EACH(thread, &census->threads)
		if (thread->tid == tid)
			return thread;
	return NULL;
}

pid_t find_spinning_thread(struct run *stage)
{
	AUTO(proc_scan_free) struct proc_scan first = { 0 };
	uint64_t deadline = clock_now() + MAX_WATCH;

	proc_scan(&first);
	proc_scan(&stage->census);
	for (;;) {
		bool any_awake = false;

		VEC_EACH(before, &first.threads) {
			const struct scanned_thread *now = find_thread(&stage->census, before->tid);

			if (!now || !is_awake(now))
				before->state = 'S';
			else if (is_awake(before) && now->cpu_ns - before->cpu_ns >= SPIN_CPU)
				return now->tid;
			any_awake |= is_awake(before);
		}
		if (!any_awake || stage->over || clock_now() > deadline)
			return 0;
		run_sleep(stage, MILLISECOND);
		proc_scan(&stage->census);
	}
}

void check_spinning(struct run *stage, const char *when)
{
	if (!stage->stats->spinning.text[0] && find_spinning_thread(stage))
		note_make(&stage->stats->spinning, "a thread ran without ever sleeping %s", when);
}

bool is_sleeping(struct run *stage)
{
	proc_scan(&stage->census);
	VEC_EACH(thread, &stage->census.threads) {
		const struct syscall *call = thread_blocked_call(thread->tid, NULL);

		if (call && syscall_is_among(call, "nanosleep clock_nanosleep restart_syscall"))
			return true;
	}
	return false;
}

/* The thread that was faulted; or else the youngest process, since parents wait for children. */
static pid_t pick_blocked(const struct run *stage)
{
	const struct proc_scan *census = &stage->census;

	if (find_thread(census, stage->recorder.faulted))
		return stage->recorder.faulted;
	return census->threads.count ? census->threads.items[census->threads.count - 1].pid : 0;
}

void describe_hang(struct run *stage, struct note *note, const char *what)
{
	pid_t spinner = find_spinning_thread(stage), tid = spinner ? spinner : pick_blocked(stage);
	const struct syscall *call = spinner ? NULL : thread_blocked_call(tid, NULL);
	struct engine *engine = stage->engine;

	note_make(note, "%s: it is %s%s", what,
		  spinner ? "spinning"
		  : call  ? "blocked in "
			  : "blocked",
		  call ? call->name : "");
	json_put_string(stage->recorder.details, "hang", spinner ? "spinning" : "blocked");

	const struct stack *stack = tid && engine ? engine_stop_and_unwind(engine, tid) : NULL;

	if (stack)
		json_put(stage->recorder.details, "hang_stack", stack_to_json(stack));
}

void count_resources(struct run *stage)
{
	uint64_t deadline = clock_now() + stage->play->timeouts.patience;
	uint32_t usual = stage->play->descriptors;
	struct run_stats *stats = stage->stats;

	check_spinning(stage, "after the faults had ended");
	for (;;) {
		proc_scan(&stage->census);
		stats->processes = stage->census.processes;
		stats->descriptors = proc_scan_descriptors(&stage->census);
		if (!usual || stats->descriptors < usual + LEAK_THRESHOLD || stage->over ||
		    clock_now() > deadline)
			return;
		run_sleep(stage, 5 * MILLISECOND);
	}
}
