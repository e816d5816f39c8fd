/*
 * The event loop. It polls the engines while the caller waits for children, signals or descriptors.
 */
#pragma once

#include "engine/engine.h"

#include <poll.h>
#include <signal.h>
#include <sys/resource.h>

struct wait_result {
	pid_t pid;
	int wait_status;
};

/* A callback that runs during every wait. */
struct ticker {
	/* Runs after the engines' polls; returns when it is next due. */
	uint64_t (*tick)(void *context);
	void *context;
};

struct loop {
	struct engine *engines[3]; /* the one that injects, and perhaps a recorder and a sampler */
	size_t engine_count;
	struct ticker ticker; /* may be zeroed */
	int signals;
	bool may_spin; /* there is a core to spare */
	bool report_no_children;

	/*
	 * The settings that this process started with, which loop_restore gives back to its
	 * children.
	 */
	sigset_t old_mask;
	struct sigaction old_sigchld;
	struct rlimit old_files;

	VEC(struct wait_result) waiting; /* collected from waitpid, and not yet handled */
	size_t handled;
	uint64_t last_stop, next_poll;
	bool stops_come_fast, no_children;
};

struct loop_event {
	enum {
		LOOP_DEADLINE,
		LOOP_READY,	  /* the descriptor that was watched */
		LOOP_SIGNAL,	  /* to this process */
		LOOP_CHILD,	  /* a child or a tracee ended, or job control stopped it */
		LOOP_NO_CHILDREN, /* none is left; only with `report_no_children` */
	} kind;
	pid_t pid;
	int wait_status;
	int signal;
	bool from_terminal; /* then the whole process group got the signal */
};

/*
 * Blocks `signals` (a list that ends with 0), so that they arrive as loop events, and makes this
 * process a subreaper. Call it before opening an engine: it raises the limit on descriptors, which
 * kprobes use.
 */
int loop_open(struct loop *loop, const int *signals, struct error *err);
/* The engine has its rules loaded, and the caller still owns it. */
void loop_add(struct loop *loop, struct engine *engine);
/* `watch` may be NULL. */
struct loop_event loop_wait(struct loop *loop, struct pollfd *watch, uint64_t deadline);
/* In a child: undoes what loop_open changed. */
void loop_restore(const struct loop *loop);
/* Does nothing to a zeroed loop. The signals stay blocked. */
void loop_close(struct loop *loop);
