#include "observe/saved_call.h"

struct saved_call *saved_call_new(const struct event *event)
{
	struct saved_call *call = NEW(struct saved_call);

	call->frames = backtrace_of_stack(event->stack);
	call->stack = (struct stack){ .id = event->stack->id,
				      .depth = call->frames.frames.count,
				      .frames = call->frames.frames.items };
	call->stack.unsupported = call->unsupported = copy_or_null(event->stack->unsupported);
	call->event = *event;
	call->event.stack = &call->stack;
	call->event.comm = call->comm = copy_or_null(event->comm);
	call->event.address = call->address = copy_or_null(event->address);
	call->event.path = call->event.text = NULL;
	call->event.text_length = 0;
	return call;
}

void saved_call_free(struct saved_call *call)
{
	if (!call)
		return;
	backtrace_free(&call->frames);
	free(call->comm);
	free(call->unsupported);
	free(call->address);
	free(call);
}
