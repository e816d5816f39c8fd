/* A worker that reports the instances of one target, at first and after each change. */
#pragma once

#include "cgroup/instances.h"
#include "experiment/worker.h"

#define TARGET_MAX_INSTANCES 200

int watcher_start(struct workers *workers, const struct attach_selector *selector,
		  struct worker *out, struct error *err);
/*
 * Returns 1 and replaces `out` if a list has come, and 0 if none has. Fails with the watcher's own
 * error, after which it goes on.
 */
int watcher_receive(struct workers *workers, struct worker *watcher, struct attach_instances *out,
		    struct error *err);
