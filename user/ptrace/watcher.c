#include "ptrace/watcher.h"

#include <signal.h>
#include <sys/wait.h>

static bool is_watched(const struct tracer *tracer, const struct event *call)
{
	const struct call_set *calls = tracer->run.watcher.calls;

	return calls && call_set_has(calls, call->abi, call->call->number[call->abi]);
}

bool watcher_enqueue(struct tracer *tracer, const struct tracee *tracee)
{
	if (!tracer->alone || !is_watched(tracer, &tracee->call))
		return false;
	/* It was killed and reaped without the tracer. */
	if (kill(tracer->alone, 0) < 0) {
		tracer->alone = 0;
		return false;
	}
	*VEC_ADD(&tracer->queued) = tracee->tid;
	return true;
}

struct tracee *watcher_dequeue(struct tracer *tracer)
{
	struct tracee *next = NULL;

	while (!next && !tracer->alone && tracer->queued.count) {
		next = map_get(&tracer->tracees, tracer->queued.items[0]);
		memmove(tracer->queued.items, tracer->queued.items + 1,
			--tracer->queued.count * sizeof(pid_t));
	}
	return next;
}

static struct event with_rule(const struct tracee *tracee)
{
	struct event call = tracee->call;

	call.rule = tracee->rule;
	return call;
}

void watcher_enter(struct tracer *tracer, struct tracee *tracee)
{
	const struct call_watcher *watcher = &tracer->run.watcher;

	if (!is_watched(tracer, &tracee->call))
		return;
	const struct event call = with_rule(tracee);
	enum call_watch watch = watcher->enter(watcher->context, &call, short_io_length(&call));

	tracee->watched = watch != WATCH_IGNORE;
	tracee->in_call |= tracee->watched;
	if (watch == WATCH_ALONE)
		tracer->alone = tracee->tid;
}

void watcher_leave(struct tracer *tracer, struct tracee *tracee)
{
	if (!tracee->watched)
		return;
	const struct event call = with_rule(tracee);

	tracee->watched = false;
	if (tracer->alone == tracee->tid)
		tracer->alone = 0;
	tracer->run.watcher.leave(tracer->run.watcher.context, &call);
}

void watcher_notice(struct tracer *tracer, const struct tracee *tracee, int wait_status)
{
	const struct call_watcher *watcher = &tracer->run.watcher;
	siginfo_t info = { 0 };

	if (!watcher->notice || !tracee->started)
		return;
	struct event event = tracee_event(tracee, EVENT_EXIT);
	bool is_delivered = WIFSTOPPED(wait_status) && !(wait_status >> 16);

	if (WIFSTOPPED(wait_status))
		event.type = wait_status >> 16 == PTRACE_EVENT_EXEC ? EVENT_EXEC : EVENT_SIGNAL;
	event.signal = WSTOPSIG(wait_status);
	event.wait_status = wait_status;
	if (!is_delivered || ptrace(PTRACE_GETSIGINFO, tracee->tid, NULL, &info) == 0)
		watcher->notice(watcher->context, &event, is_delivered ? &info : NULL);
}
