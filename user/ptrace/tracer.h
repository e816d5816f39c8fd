/* What the files of the ptrace engine share. */
#pragma once

#include "base/map.h"
#include "engine/engine.h"
#include "ptrace/tracee.h"
#include "stack/unwinder.h"

#include <sys/ptrace.h>

#define TRACER_OPTIONS                                                                             \
	(PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK |   \
	 PTRACE_O_TRACEVFORK)

struct tracer {
	struct engine engine;
	struct engine_run run;
	struct strings paths; /* behind the bits of the rules' path masks */
	struct call_set stop_calls;
	const struct syscall *calls[SF_MAX_CALLS]; /* by SF_CALL_INDEX, once seen */
	struct map tracees;			   /* by tid */
	size_t delayed_count;			   /* how many of them a delay keeps stopped */
	bool unflushed;
	struct unwinder *unwinder;
	struct thread_view view;
	bool view_is_current;	 /* of the stop at hand */
	struct engine *recorder; /* keeps the watch in our place; or NULL */

	/* A running target takes no filter, so it stops as each call starts and as it ends. */
	const struct attach_target *target;
	struct map unseizable; /* threads that could not be seized */
	size_t interrupted;    /* tracees that were seized, and have not stopped yet */
	bool rescan, detaching;
	uint64_t next_poll_ns;
};

void tracer_emit(struct tracer *tracer, const struct event *event);
/* The registers and stack of the tracee whose stop is at hand. */
struct thread_view *tracer_view(struct tracer *tracer, const struct tracee *tracee);
const struct stack *tracer_stack(struct tracer *tracer, const struct tracee *tracee);
