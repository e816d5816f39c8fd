/*
 * A tracer that is killed can leave a call half faked. So the process that the user started, and
 * may kill, only stands in front: a child of it traces, and lets go in good order when it dies.
 */
#pragma once

#include "base/error.h"

#include <signal.h>

#define DETACH_GUARD_SIGNAL SIGQUIT /* what the child gets then */

/*
 * Returns in the child only, and sets `front`. The front passes on the signals that end sysfault,
 * which must be blocked already, and exits as the child does.
 */
int detach_guard_fork(pid_t *parent_pid, struct error *err);
