/* Kills the whole target, and spares what the set-up started for it, such as a peer. */
#pragma once

#include "run/state.h"

/* At the end of the set-up. */
void kill_spare_running(struct run *run);
/* Whether the process is one of those, or belongs to a step. */
bool kill_spares(const struct run *run, pid_t pid);
/* The kill or the power cut with this index happens now. Waits for nothing. */
void kill_by_fault(struct run *run, size_t fault);
/* Kills what is left of the target, and waits until it is gone. Stops the recorder. */
void kill_and_wait(struct run *run);
/* Waits until only the processes of the set-up are left, such as a server for the command. */
void await_target_processes(struct run *run, uint64_t deadline);
