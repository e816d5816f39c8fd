/*
 * Tells whether a process still belongs to a runtime or to systemd. Until it runs the target's
 * program, it may not have the target's root and namespaces.
 */
#pragma once

#include "base/process.h"

/* When the process was made, as clock_now counts. */
uint64_t process_started_ns(const struct proc_stat *info);
bool process_is_runc_init(pid_t pid);
/* For the oldest process of a container, or else of a unit or cgroup. False if it is gone. */
bool process_is_starting(pid_t pid, bool in_container);
