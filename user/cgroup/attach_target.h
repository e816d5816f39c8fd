/* A target that is already running: a cgroup, or processes and their descendants. */
#pragma once

#include "base/vec.h"
#include "cgroup/cgroup.h"
#include "cgroup/scan.h"
#include "cgroup/selector.h"

struct named_process {
	pid_t pid;
	int pidfd;
};

/* Starts zeroed, and needs attach_target_close even after a failure. */
struct attach_target {
	char *label;	      /* "container web (3f2a9c1b04de)" */
	struct cgroup cgroup; /* not open for processes and their descendants */
	bool is_v1;
	bool may_be_empty;		 /* named as a cgroup, so it outlives its processes */
	pid_t pid;			 /* its first process; 0 if there is none */
	VEC(struct named_process) named; /* without a cgroup */
	char *root; /* a path to its root, if it has other mounts than ours; or NULL */
	int root_fd;
	pid_t parent_pid; /* sysfault's other process (see session/detach_guard.h); or 0 */
};

/*
 * Rejects a target that is not running, or that would include unrelated processes. A label or a
 * service may match several targets, so those are found with instances.h instead.
 */
int attach_target_find(const struct attach_selector *selector, struct attach_target *out,
		       struct error *err);
/* The same for a cgroup that has been found. */
int attach_target_open(const struct cgroup_match *match, struct attach_target *out,
		       struct error *err);
void attach_target_close(struct attach_target *target);

/*
 * Replaces `out` with the target's processes, except sysfault's own. Unless `inotify` is -1, adds
 * watches to it that fire when a process is moved into the cgroup.
 */
void attach_target_processes(const struct attach_target *target, int inotify, struct pids *out);

bool named_process_has_exited(const struct named_process *process);

enum attach_target_state {
	ATTACH_TARGET_RUNNING,
	ATTACH_TARGET_EMPTY,
	ATTACH_TARGET_GONE,
	ATTACH_TARGET_RECREATED, /* another cgroup has its name now */
};

enum attach_target_state attach_target_state(const struct attach_target *target);
