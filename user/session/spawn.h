/* Starting a program, with its faults live before its first instruction. */
#pragma once

#include "session/loop.h"

struct spawn {
	char *const *argv;
	struct engine *engine;	     /* NULL for a program that gets no faults */
	const struct cgroup *cgroup; /* may be NULL */
	/* Runs in the child first; may be NULL. Returns -1 and sets errno. */
	int (*prepare)(void *context);
	void *context;
};

struct child {
	pid_t pid;
	int report; /* the child writes here why it could not exec */
};

int spawn_start(const struct loop *loop, const struct spawn *spawn, struct child *out,
		struct error *err);
/*
 * Call it once the child has ended. Fails if that never got to run the program; it has then exited
 * with 127 or 126 as a shell would, or with EXIT_SYSFAULT.
 */
int spawn_finish(struct child *child, const char *program, struct error *err);
