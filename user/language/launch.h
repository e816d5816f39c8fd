/* How shell scripts came to start the program of a process. */
#pragma once

#include "language/interpreter.h"

struct launch {
	struct backtrace frames;      /* the shells' frames at which the program was started */
	struct backtrace next_frames; /* the same for the exec under way */
	bool is_forked;		      /* and has not execed since */
	bool is_entered;	      /* one of the `launchers` was an entry script */
	struct strings launchers;     /* installed scripts that have execed in this very process */
};

/* At the entry of an execve, which may still fail. */
void launch_begin_exec(struct launch *launch, const struct interpreter *interpreter,
		       const struct stopped_thread *thread);
/* `entry_scripts`, which may be NULL, names scripts that are launchers whatever they start. */
struct launch launch_after_exec(const struct launch *old, const struct strings *entry_scripts);
struct launch launch_after_fork(const struct launch *parent);
void launch_free(struct launch *launch);
