/* Sends a signal to a running target. */
#pragma once

#include "cgroup/attach_target.h"

/*
 * To the named processes, or to a cgroup's first one. SIGKILL goes to all of a cgroup's, as it does
 * when a container is killed.
 */
int attach_target_signal(const struct attach_target *target, int signal, struct error *err);
