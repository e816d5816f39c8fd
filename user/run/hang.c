#include "run/hang.h"

#include "base/clock.h"
#include "model/backtrace.h"

#define SPIN_CPU (60 * MILLISECOND) /* without one sleep */
#define LONGEST_WATCH (2 * SECOND)

static bool is_awake(const struct census_thread *thread)
{
	/* "t": stopped for its tracer, which is busy looking at it. */
	return thread->state == 'R' || thread->state == 't';
}

static const struct census_thread *find_thread(const struct census *census, pid_t tid)
{
	VEC_EACH(thread, &census->threads)
		if (thread->tid == tid)
			return thread;
	return NULL;
}

pid_t vitals_find_spinner(struct stage *stage)
{
	AUTO(census_free) struct census first = { 0 };
	uint64_t deadline = clock_now() + LONGEST_WATCH;

	census_take(&first);
	census_take(&stage->census);
	for (;;) {
		bool any_awake = false;

		VEC_EACH(before, &first.threads) {
			const struct census_thread *now = find_thread(&stage->census, before->tid);

			if (!now || !is_awake(now))
				before->state = 'S';
			else if (is_awake(before) && now->cpu_ns - before->cpu_ns >= SPIN_CPU)
				return now->tid;
			any_awake |= is_awake(before);
		}
		if (!any_awake || stage->over || clock_now() > deadline)
			return 0;
		stage_sleep(stage, MILLISECOND);
		census_take(&stage->census);
	}
}

void vitals_check_spin(struct stage *stage, const char *when)
{
	if (!stage->account->spinning.text[0] && vitals_find_spinner(stage))
		note_make(&stage->account->spinning, "a thread ran without ever sleeping %s", when);
}

bool vitals_is_sleeping(struct stage *stage)
{
	census_take(&stage->census);
	VEC_EACH(thread, &stage->census.threads) {
		const struct syscall *call = census_call(thread->tid, NULL);

		if (call && syscall_is_among(call, "nanosleep clock_nanosleep restart_syscall"))
			return true;
	}
	return false;
}

/* The thread that was faulted; or else the youngest process, since parents wait for children. */
static pid_t pick_blocked(const struct stage *stage)
{
	const struct census *census = &stage->census;

	if (find_thread(census, stage->witness.faulted))
		return stage->witness.faulted;
	return census->threads.count ? census->threads.items[census->threads.count - 1].pid : 0;
}

void vitals_describe_hang(struct stage *stage, struct note *note, const char *what)
{
	pid_t spinner = vitals_find_spinner(stage), tid = spinner ? spinner : pick_blocked(stage);
	const struct syscall *call = spinner ? NULL : census_call(tid, NULL);
	struct engine *engine = stage->engine;

	note_make(note, "%s: it is %s%s", what,
		  spinner ? "spinning"
		  : call  ? "blocked in "
			  : "blocked",
		  call ? call->name : "");
	json_put_string(stage->witness.details, "hang", spinner ? "spinning" : "blocked");

	const struct stack *stack =
		tid && engine && engine->ops->halt ? engine->ops->halt(engine, tid) : NULL;

	if (stack)
		json_put(stage->witness.details, "hang_stack",
			 frames_to_json(stack->frames, stack->depth));
}

void vitals_count(struct stage *stage)
{
	uint64_t deadline = clock_now() + stage->play->timing.patience;
	uint32_t usual = stage->play->descriptors;
	struct account *account = stage->account;

	vitals_check_spin(stage, "after the faults had ended");
	for (;;) {
		census_take(&stage->census);
		account->processes = stage->census.processes;
		account->descriptors = census_descriptors(&stage->census);
		if (!usual || account->descriptors < usual + LEAK_THRESHOLD || stage->over ||
		    clock_now() > deadline)
			return;
		stage_sleep(stage, 5 * MILLISECOND);
	}
}
