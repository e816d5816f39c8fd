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

static struct stopped_thread thread_of(struct tracer *tracer, const struct tracee *tracee)
{
	return (struct stopped_thread){ tracee->pid, tracee->tid, tracee->inner_tid,
					tracer_view(tracer, tracee),
					.call = tracer->at_entry ? &tracee->call : NULL };
}

const struct stack *tracer_stack(struct tracer *tracer, const struct tracee *tracee)
{
	const struct stopped_thread thread = thread_of(tracer, tracee);
	const struct stack *native = unwinder_unwind(tracer->unwinder, tracee->pid, thread.view);

	return tracer->run.stack_detail == STACKS_NATIVE
		       ? native
		       : source_stacks_extend(tracer->sources, &thread, native);
}

bool tracer_is_at_site(struct tracer *tracer, const struct tracee *tracee, uint64_t id)
{
	const struct stopped_thread thread = thread_of(tracer, tracee);
	const struct stack *native = unwinder_unwind(tracer->unwinder, tracee->pid, thread.view);

	return native->id == id || source_stacks_id(tracer->sources, &thread, native) == id;
}

bool tracer_follow_source(struct tracer *tracer, const struct tracee *tracee)
{
	if (call_set_includes(&tracer->source_calls, tracee->call.call)) {
		const struct stopped_thread thread = thread_of(tracer, tracee);

		source_stacks_take_call(tracer->sources, &thread);
	}
	return call_is_note(&tracee->call);
}
