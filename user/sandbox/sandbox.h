/*
 * Runs a function as the init of new mount, PID, IPC and UTS namespaces, on a root file system
 * whose changes are discarded. The sandbox contains accidents; it is no defence against a hostile
 * program.
 */
#pragma once

#include "sandbox/state.h"

/*
 * Permanently moves this process into a new network namespace with only the loopback interface, and
 * without root also into a user namespace. All its runs use those namespaces.
 */
int sandbox_open(struct sandbox *sandbox, const struct sandbox_settings *settings,
		 struct error *err);

/*
 * In a child of the process that has `other`: moves it into a mount namespace of its own. Its runs
 * share only the network with those of `other`.
 */
int sandbox_open_beside(struct sandbox *sandbox, const struct sandbox *other,
			const struct sandbox_settings *settings, struct error *err);

/*
 * The one run between these starts from the machine's files. All later runs start from the files
 * that it leaves, at no cost for those that they do not change.
 */
int sandbox_begin_base(struct sandbox *sandbox, struct error *err);
void sandbox_end_base(struct sandbox *sandbox);

/* Opens the directory with the last run's upper layers. `scratch` is that run's. */
int sandbox_open_uppers(const struct sandbox *sandbox, int scratch);

/* What the body gets. */
struct sandbox_inside {
	int scratch; /* a directory that the caller can read, during the run and afterwards */
	int channel; /* for sandbox_ask */
	int store;   /* for disk_store_usage, if the kernel does not limit what is written; or -1 */
};

struct sandbox_run {
	/* Runs as pid 1. */
	int (*body)(void *context, struct sandbox_inside inside, struct error *err);
	/*
	 * Answers the body's sandbox_ask, in the caller's process, with a number from 0 up. `root`
	 * is the sandbox's root directory. May be NULL.
	 */
	int (*answer)(void *context, int question, int root, struct error *err);
	void *context;
	uint64_t deadline; /* a last resort: the body should enforce its own timeouts */
};

/* Once it returns, no process of the run is left. The caller closes `*scratch`. */
int sandbox_run(struct sandbox *sandbox, const struct sandbox_run *run, int *scratch,
		struct error *err);
void sandbox_close(struct sandbox *sandbox);

/* In the body: waits for the answer to a question, which is above 0. */
int sandbox_ask(int channel, int question, struct error *err);

/* In the body: signals all other processes of the sandbox; or kills and reaps them. */
void sandbox_signal_others(int signal);
void sandbox_kill_others(void);
