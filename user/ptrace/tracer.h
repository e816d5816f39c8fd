/* The state that the files of the ptrace engine share. */
#pragma once

#include "base/map.h"
#include "engine/engine.h"
#include "language/source_stacks.h"
#include "ptrace/send_queue.h"
#include "ptrace/tracee.h"
#include "ptrace/unix_peer.h"
#include "stack/unwinder.h"

#include <sys/ptrace.h>

#define TRACER_OPTIONS                                                                             \
	(PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK |   \
	 PTRACE_O_TRACEVFORK)

struct condition_state {
	uint64_t used;		    /* the bytes that have gone to a disk that fills */
	struct map sockets;	    /* those that it has touched, by inode */
	struct unix_peer unix_peer; /* if it began at a call on a Unix socket */
	bool holds, has_ended;
};

struct tracer {
	struct engine engine;
	struct engine_run run;
	struct strings paths;		      /* behind the bits of the rules' path masks */
	struct strings run_paths, run_except; /* those of `run`, as globs */
	struct call_set stop_calls;
	const struct syscall *calls[SF_MAX_CALLS]; /* by SF_CALL_INDEX, once seen */
	struct map tracees;			   /* by tid */
	size_t delayed_count;			   /* tracees that a delay keeps stopped */
	pid_t alone;				   /* the thread in a WATCH_ALONE call; or 0 */
	VEC(pid_t) queued;			   /* stopped at watched calls until that returns */
	bool unflushed;
	struct unwinder *unwinder;
	struct source_stacks *sources;
	struct call_set source_calls; /* empty if the run needs no stacks at calls */
	bool at_entry;		      /* of a call, in the current stop */
	struct thread_view view;
	bool view_is_current;	 /* `view` belongs to the current stop */
	struct engine *recorder; /* keeps the statistics instead of the tracer; or NULL */
	struct condition_state *conditions; /* by rule, up to the last condition; or NULL */
	size_t condition_count;
	struct send_queue sends;

	/*
	 * A running target cannot get a seccomp filter, so it stops at every call's entry and exit.
	 */
	const struct attach_target *target;
	struct map unseizable; /* threads that could not be seized */
	size_t interrupted;    /* tracees that were seized, and have not stopped yet */
	bool rescan, detaching;
	uint64_t next_poll_ns;
};

void tracer_emit(struct tracer *tracer, const struct event *event);
/* A number that is random, but the same for the same seed, rule and count of its calls. */
uint64_t tracer_draw(const struct tracer *tracer, size_t rule);
/* The registers and stack of the tracee whose stop is being handled. */
struct thread_view *tracer_view(struct tracer *tracer, const struct tracee *tracee);
const struct stack *tracer_stack(struct tracer *tracer, const struct tracee *tracee);
/* Whether that stack has the id, with or without its interpreted frames. */
bool tracer_is_at_site(struct tracer *tracer, const struct tracee *tracee, uint64_t id);
/* At a call's entry. Returns whether the call is only a note to sysfault. */
bool tracer_follow_source(struct tracer *tracer, const struct tracee *tracee);
