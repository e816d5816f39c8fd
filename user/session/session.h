/* One target under one engine, from the choice of that engine to the last clean-up. */
#pragma once

#include "cgroup/temporary.h"
#include "session/loop.h"

/* It starts zeroed, and needs session_close even after a failure. */
struct session {
	struct loop loop;
	struct temporary_cgroup cgroup; /* the command's, where there is the right to make one */
	struct attach_target *target;	/* in place of a command; see attachment.h */
	enum engine_choice choice;
	struct engine *engine;
	struct engine *recorder; /* eBPF, where ptrace injects and a watch is wanted; or NULL */
	struct error fallback_reason; /* why "auto" did not take eBPF; or an empty message */
	int wait_status;	      /* the command's, once it has run */
};

/* Chooses the engine and arms it. Nothing is started yet. */
int session_open(struct session *session, enum engine_choice choice, const struct engine_run *run,
		 struct error *err);
/*
 * Runs the command in the foreground, until all its events are delivered. If it fails,
 * `wait_status` is still what to exit with.
 */
int session_run(struct session *session, char *const *argv, struct error *err);
/* Delivers the events that are waiting. */
void session_flush(struct session *session);
void session_close(struct session *session);
