#include "ptrace/tracer.h"

void tracer_emit(struct tracer *tracer, const struct event *event)
{
	tracer->run.sink.take(tracer->run.sink.context, event);
	tracer->unflushed = true;
}

uint64_t tracer_draw(const struct tracer *tracer, size_t rule)
{
	const struct sf_program *program = tracer->engine.program;

	return sf_mix(~program->rules[rule].seed, program->rule_stats[rule].matched);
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
