/* Worker processes, each with its own lane and network namespace. They die when we do. */
#pragma once

#include "run/run.h"

#include <signal.h>

struct pool_worker {
	pid_t pid;
	int socket;
	struct json_object *task; /* NULL while it is idle */
};

struct pool {
	VEC(struct pool_worker) workers;
	int signals;
	sigset_t old_mask;
};

struct task_source {
	/* Leaves `*task` NULL when there are no more. */
	int (*next)(void *context, struct json_object **task, struct error *err);
	int (*done)(void *context, struct json_object *task, struct json_object *result,
		    struct error *err);
	void *context;
};

/* `pool` starts zeroed, and needs pool_close even after a failure. */
int pool_open(struct pool *pool, const struct run_env *setup, size_t count, struct error *err);
/* See worker.h for the tasks. Fails with minus the signal as its code, if one ends the work. */
int pool_run(struct pool *pool, struct task_source source, struct error *err);
/* Runs an array of tasks. */
int pool_run_all(struct pool *pool, struct json_object *tasks, struct task_source source,
		 struct error *err);
void pool_close(struct pool *pool);
