/*
 * A tracer that is killed can leave a fault half injected. So the process that the user started,
 * and may kill, only forwards signals. Its child, the "keeper", does the tracing, and detaches
 * cleanly when the parent dies.
 */
#pragma once

#include "base/error.h"

#include <signal.h>

#define DETACH_GUARD_SIGNAL SIGQUIT /* what the child gets when its parent dies */

/*
 * Returns in the child only, and sets `parent_pid`. The parent forwards the termination signals,
 * which must already be blocked, and exits with the child's status.
 */
int detach_guard_fork(pid_t *parent_pid, struct error *err);
