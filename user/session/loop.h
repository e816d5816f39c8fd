/* The loop that keeps engines going while its caller waits for children, signals or descriptors. */
#pragma once

#include "engine/engine.h"

#include <poll.h>
#include <signal.h>
#include <sys/resource.h>

struct wait_result {
	pid_t pid;
	int wait_status;
};

/* Work of the caller's that goes on during every wait. */
struct ticker {
	uint64_t (*tick)(void *context); /* after the engines' work; returns when it is next due */
	void *context;
};

struct supervisor {
	struct engine *engines[2]; /* the one that injects, and perhaps another that records */
	size_t engine_count;
	struct ticker ticker; /* may be zeroed */
	int signals;
	bool may_spin; /* there is a core to spare */
	bool wants_alone;

	/* What this process started with, and its children must get back. */
	sigset_t old_mask;
	struct sigaction old_sigchld;
	struct rlimit old_files;

	VEC(struct wait_result) waiting; /* collected from waitpid, and not yet handled */
	size_t handled;
	uint64_t last_stop, next_poll;
	bool stops_come_fast, alone;
};

struct wake {
	enum {
		WAKE_DEADLINE,
		WAKE_READY,  /* the descriptor that was watched */
		WAKE_SIGNAL, /* to this process */
		WAKE_CHILD,  /* a child or a tracee ended, or job control stopped it */
		WAKE_ALONE,  /* none is left; only with `wants_alone` */
	} kind;
	pid_t pid;
	int wait_status;
	int signal;
	bool from_terminal; /* then the whole process group got the signal */
};

/*
 * Blocks `signals` (a list that ends with 0), so that they arrive as wakes; and makes orphans our
 * children. Open it before any engine: it raises the limit on descriptors, which kprobes use.
 */
int supervisor_open(struct supervisor *supervisor, const int *signals, struct error *err);
/* The engine is armed, and stays the caller's. */
void supervisor_add(struct supervisor *supervisor, struct engine *engine);
/* `watch` may be NULL. */
struct wake supervisor_wait(struct supervisor *supervisor, struct pollfd *watch, uint64_t deadline);
/* In a child: undoes what supervisor_open changed. */
void supervisor_restore(const struct supervisor *supervisor);
/* Does nothing to a zeroed one. The signals stay blocked. */
void supervisor_close(struct supervisor *supervisor);
