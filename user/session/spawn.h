/* Starts a program, with its rules armed before its first instruction. */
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
 * Call once the child has exited. Fails if the child never ran the program; its exit status is then
 * 127 or 126, as in a shell, or EXIT_SYSFAULT.
 */
int spawn_finish(struct child *child, const char *program, struct error *err);
