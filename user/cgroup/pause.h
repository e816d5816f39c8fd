/* Pauses a running target, in a way that ends even if sysfault is killed. */
#pragma once

#include "cgroup/attach_target.h"

/* A zeroed one is not in force. */
struct pause {
	char *freezer;	       /* the cgroup's file; or NULL */
	const char *resumed;   /* what is written to it */
	struct pids processes; /* without a freezer: those that got SIGSTOP */
	pid_t janitor;
};

/* Freezes the target's cgroup, as `docker pause` does. Without a freezer, stops its processes. */
int pause_begin(const struct attach_target *target, struct pause *out, struct error *err);
void pause_end(struct pause *pause);
