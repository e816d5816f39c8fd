/* A copy of a sampled call that outlasts its event. */
#pragma once

#include "model/backtrace.h"
#include "model/event.h"

struct saved_call {
	struct event event; /* its pointers lead to the members below */
	char *comm, *address, *unsupported;
	struct backtrace frames;
	struct stack stack;
};

/* The event has a stack. */
struct saved_call *saved_call_new(const struct event *event);
/* `call` may be NULL. */
void saved_call_free(struct saved_call *call);
