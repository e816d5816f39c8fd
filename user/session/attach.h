/* A session with a target that is running already, and that must be left as it was. */
#pragma once

#include "session/session.h"

enum attach_end {
	END_DURATION,
	END_COUNT,
	END_SIGNAL,
	END_EXITED,
	END_RECREATED,
	END_EMPTY, /* no end: the last process has left a cgroup that is still there */
};

/* It starts zeroed, and needs attach_close even after a failure. */
struct attachment {
	struct attach_target target;
	struct session session;
	const struct ruleset *rules;
	bool attached, armed, was_empty;
	bool stop_requested;   /* by a signal that has not been answered yet */
	bool exit_now;	       /* nobody is left to wait for an epilogue */
	uint64_t next_poll_ns; /* at the subject */
};

/* Makes the rules' paths absolute, as the subject sees them. */
int attach_resolve_paths(const struct attach_target *target, struct ruleset *rules,
			 struct error *err);
/* Takes hold of `subject`, which has been found. It may return in a child; see keeper.h. */
int attach_open(struct attachment *attachment, enum engine_choice choice,
		const struct engine_run *run, struct error *err);
/* Makes the faults live. */
void attach_arm(struct attachment *attachment);
enum attach_end attach_wait(struct attachment *attachment, uint64_t deadline);
/* Ends the faults, and any tracing that only served them. */
void attach_disarm(struct attachment *attachment);
/* Lets go of the target, and delivers the last events. */
void attach_detach(struct attachment *attachment);
void attach_close(struct attachment *attachment);

const char *attach_end_name(enum attach_end end);
