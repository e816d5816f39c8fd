/* One target under one engine, from the choice of that engine to the last clean-up. */
#pragma once

#include "cgroup/temporary.h"
#include "session/loop.h"

#define NO_SAMPLER_WARNING "the conditions of peers will have no stacks"

/* Starts zeroed, and needs session_close even after a failure. */
struct session {
	struct loop loop;
	struct temporary_cgroup cgroup; /* the command's cgroup, if one could be created */
	struct attach_target *target;	/* instead of a command; see attach.h */
	enum engine_choice choice;
	const struct ruleset *rules;
	struct engine *engine;
	struct engine *recorder; /* eBPF, if ptrace injects and statistics are wanted; or NULL */
	struct engine
		*sampler; /* if statistics are wanted, and some rule acts on packets; or NULL */
	struct error no_sampler_reason; /* why such a session has none; or an empty message */
	struct error fallback_reason;	/* why "auto" did not take eBPF; or an empty message */
	int wait_status;		/* the command's, once it has run */
};

/* Chooses the engine and loads the rules. Starts no process. */
int session_open(struct session *session, enum engine_choice choice, const struct engine_run *run,
		 struct error *err);
/*
 * Runs the command in the foreground, until all its events are delivered. Even after a failure,
 * `wait_status` gives the status to exit with.
 */
int session_run(struct session *session, char *const *argv, struct error *err);
/*
 * For a dry run on a running target: the engine_rule_mechanism that each rule would get. It arms
 * nothing, and traces nothing. `fallback_reason` is as in struct session.
 */
int session_predict(struct attach_target *target, enum engine_choice choice,
		    const struct ruleset *rules, struct strings *mechanisms,
		    struct error *fallback_reason, struct error *err);
/* Delivers the events that are waiting. */
void session_flush(struct session *session);
/* Reports the aftermaths that the sampler is still following. */
void session_finish_samples(struct session *session);
void session_close(struct session *session);
