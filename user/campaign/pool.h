/* Worker processes, each with its own cgroup and network namespace. They die with the parent. */
#pragma once

#include "campaign/task.h"
#include "run/spec.h"

#include <signal.h>

struct pool_worker {
	pid_t pid; /* 0 once it has died */
	int socket;
	bool busy;
	struct task task;
};

struct pool {
	const struct run_env *env;
	VEC(struct pool_worker) workers;
	int signals;
	sigset_t old_mask;
};

struct task_feed {
	/* Returns 1 with a task, or 0 if there is none now. It is asked again after each result. */
	int (*next)(void *context, struct task *out, struct error *err);
	/* Gets every result but a fatal one. It may move members out of the result. */
	int (*done)(void *context, const struct task *task, struct task_result *result,
		    struct error *err);
	void *context;
};

/* `pool` starts zeroed, and needs pool_close even after a failure. */
int pool_open(struct pool *pool, const struct run_env *env, size_t count, struct error *err);
/*
 * Returns when no worker is busy and the feed has no task. A worker that dies fails its task, and
 * is replaced. If a signal ends the work, the error's code is minus that signal.
 */
int pool_run(struct pool *pool, struct task_feed feed, struct error *err);
/* The same for a list of tasks, which are moved out of it. The feed needs no `next`. */
int pool_run_all(struct pool *pool, struct tasks *tasks, struct task_feed feed, struct error *err);
void pool_close(struct pool *pool);
