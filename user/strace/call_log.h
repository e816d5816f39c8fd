/* A log of the target's calls in the form of strace's, so that scripts for strace can read it. */
#pragma once

#include "engine/engine.h"
#include "strace/output.h"
#include "strace/style.h"

enum call_status {
	CALL_SUCCESSFUL = 1 << 0,
	CALL_FAILED = 1 << 1,
	CALL_UNFINISHED = 1 << 2,
	CALL_ANY_STATUS = (1 << 3) - 1,
};

struct call_log_settings {
	struct log_destination destination;
	struct log_style style;
	struct call_set calls;
	unsigned statuses; /* enum call_status */
	uint64_t signals;  /* bit N - 1 for signal N */
	bool shows_exits;
	/* Otherwise, a thread that the user did not name has lines only for its faults. */
	bool follows;
};

/* Starts zeroed, and needs call_log_close even after a failure. */
struct call_log {
	const struct call_log_settings *settings; /* NULL if there is no log */
	struct log_output output;
	bool started, has_paths;
	char *const *argv; /* of a command that is yet to start */
	struct pids named; /* the command, or those of --pid */
	struct map threads;
	uint64_t last_line_ns;
	uint64_t unfollowed_faults; /* those that strace would not have injected without -f */
};

/* Opens the destination, and adds the log to `run`, whose paths then select its calls too. */
int call_log_open(struct call_log *log, const struct call_log_settings *settings,
		  struct engine_run *run, struct error *err);
/* Once the session is open. One of `argv` and `named` is NULL. Does nothing if there is no log. */
int call_log_start(struct call_log *log, char *const *argv, const struct pids *named,
		   struct error *err);
/* For a struct ticker, if the destination is nonblocking. */
uint64_t call_log_tick(void *log);
/* The log takes no more lines. Afterwards, `output.problem` tells whether it is incomplete. */
void call_log_close(struct call_log *log);
