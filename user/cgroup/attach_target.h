/* A subject is a target that is running already: a cgroup, or a process and its descendants. */
#pragma once

#include "base/vec.h"
#include "cgroup/cgroup.h"
#include "cgroup/pids.h"

/* As the user gave it; exactly one is set. */
struct attach_selector {
	const char *cgroup, *container, *unit;
	uint64_t pid;
};

/* It starts zeroed, and needs attach_target_close even after a failure. */
struct attach_target {
	char *label;	      /* "container web (3f2a9c1b04de)" */
	struct cgroup cgroup; /* not open for a process and its descendants */
	bool is_v1;
	bool may_be_empty; /* it was named as a cgroup, so it outlasts its processes */
	pid_t pid;	   /* the process that was named, or else the first; 0 if there is none */
	int pidfd;	   /* of a named process */
	char *root;	   /* leads to its files, if its mounts are not ours; or NULL */
	int root_fd;
	pid_t parent_pid; /* another process that is part of this sysfault; or 0 */
};

/* Refuses what is not running, and whatever would take in bystanders. */
int attach_target_find(const struct attach_selector *selector, struct attach_target *out,
		       struct error *err);
void attach_target_close(struct attach_target *target);

/*
 * Replaces `out` with the subject's processes, less sysfault's own. Unless `inotify` is -1, it gets
 * watches that wake it when a process is moved in.
 */
void attach_target_processes(const struct attach_target *target, int inotify, struct pids *out);

enum attach_target_state {
	ATTACH_TARGET_RUNNING,
	ATTACH_TARGET_EMPTY,
	ATTACH_TARGET_GONE,
	ATTACH_TARGET_RECREATED, /* another cgroup has its name now */
};

enum attach_target_state attach_target_state(const struct attach_target *target);
