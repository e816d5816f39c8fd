/*
 * Runs a function as the init of fresh mount, PID, IPC and UTS namespaces, on a view of the files
 * whose changes are thrown away. It keeps accidents in; it is no defence against a hostile program.
 */
#pragma once

#include "sandbox/state.h"

/*
 * Moves this process, for good, into a network namespace of its own with only the loopback; and
 * without root, into a user namespace. Each of its runs then uses those.
 */
int sandbox_open(struct sandbox *sandbox, const struct sandbox_settings *settings,
		 struct error *err);

struct sandbox_run {
	/* Runs as pid 1. `scratch` is a folder that the caller can read afterwards. */
	int (*body)(void *context, int scratch, struct error *err);
	void *context;
	uint64_t deadline; /* for the body, which should keep its own time */
};

/* Once it returns, no process of the run is left. The caller closes `*scratch`. */
int sandbox_run(struct sandbox *sandbox, const struct sandbox_run *run, int *scratch,
		struct error *err);
void sandbox_close(struct sandbox *sandbox);

/* In the body: signals all other processes of the sandbox; or kills and reaps them. */
void sandbox_signal_others(int signal);
void sandbox_kill_others(void);
