/* Runs gdb in a sandbox, on the user's terminal. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

#define DEBUGGER "gdb"

struct debuggee {
	pid_t init;	       /* of the sandbox, as the caller sees it */
	pid_t pid, tid;	       /* as the sandbox sees them; the process is stopped */
	const char *directory; /* gdb's working directory */
};

/* In the worker. Returns when the user has quit gdb. */
int debugger_run(const struct debuggee *debuggee, struct error *err);
