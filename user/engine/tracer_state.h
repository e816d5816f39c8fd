/* What the files of the ptrace engine share. */
#pragma once

#include "base/map.h"
#include "engine/engine.h"
#include "engine/tracee.h"
#include "stack/unwinder.h"

#include <sys/ptrace.h>

struct tracer {
	struct engine engine;
	struct engine_job job;
	struct strings paths; /* behind the bits of the rules' path masks */
	struct call_set watched;
	const struct syscall *calls[SF_MAX_CALLS]; /* by SF_CALL_INDEX, once seen */
	struct map tracees;			   /* by tid */
	size_t held;				   /* how many of them a delay keeps stopped */
	bool unflushed;
	struct unwinder *unwinder;
	struct thread_view view;
	bool view_is_current; /* of the stop at hand */
};

/* tracer.c */
void tracer_emit(struct tracer *tracer, const struct event *event);
/* The registers and stack of the tracee whose stop is at hand. */
struct thread_view *tracer_view(struct tracer *tracer, const struct tracee *tracee);
const struct stack *tracer_stack(struct tracer *tracer, const struct tracee *tracee);

/* tracer_match.c: the rule that fires on the tracee's call, or NULL. */
const struct rule *tracer_match(struct tracer *tracer, struct tracee *tracee);

/* tracer_call.c: each returns for how long to keep the tracee stopped. */
uint64_t tracer_call_entered(struct tracer *tracer, struct tracee *tracee);
uint64_t tracer_call_returned(struct tracer *tracer, struct tracee *tracee);
/* The tracee is gone; records the call that it was in. */
void tracer_call_abandoned(struct tracer *tracer, struct tracee *tracee);
