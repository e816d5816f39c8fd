#include "ptrace/tracer.h"

void tracer_emit(struct tracer *tracer, const struct event *event)
{
	tracer->run.sink.take(tracer->run.sink.context, event);
	tracer->unflushed = true;
}

struct thread_view *tracer_view(struct tracer *tracer, const struct tracee *tracee)
{
	if (!tracer->view_is_current)
		thread_view_load(&tracer->view, tracee->tid);
	tracer->view_is_current = true;
	return &tracer->view;
}

const struct stack *tracer_stack(struct tracer *tracer, const struct tracee *tracee)
{
	return unwinder_unwind(tracer->unwinder, tracee->pid, tracer_view(tracer, tracee));
}
