/* A session with a target that is already running, and that must be left unharmed. */
#pragma once

#include "session/session.h"

enum attach_end {
	END_DURATION,
	END_COUNT,
	END_SIGNAL,
	END_EXITED,
	END_RECREATED,
	END_EMPTY, /* not an end: the last process has left a cgroup that still exists */
};

/* Starts zeroed, and needs attach_close even after a failure. */
struct attachment {
	struct attach_target target;
	struct session session;
	const struct ruleset *rules;
	bool attached, armed, was_empty;
	bool stop_requested;   /* by a signal that has not been acted on yet */
	bool exit_now;	       /* the user or the reader is gone, so skip any further waiting */
	uint64_t next_poll_ns; /* when to check the target's state */
};

/* Makes the rules' paths absolute, as the target sees them. */
int attach_resolve_paths(const struct attach_target *target, struct ruleset *rules,
			 struct error *err);
/*
 * Attaches to `attachment->target`, which has been found. May return in a child; see
 * detach_guard.h.
 */
int attach_open(struct attachment *attachment, enum engine_choice choice,
		const struct engine_run *run, struct error *err);
/* Arms the rules. */
void attach_arm(struct attachment *attachment);
enum attach_end attach_wait(struct attachment *attachment, uint64_t deadline);
/* Disarms the rules, and detaches a tracer that was only injecting. */
void attach_disarm(struct attachment *attachment);
/* Detaches from the target, and delivers the last events. */
void attach_detach(struct attachment *attachment);
void attach_close(struct attachment *attachment);

const char *attach_end_name(enum attach_end end);
