/*
 * Runs one command in the foreground, so that the terminal and other programs can treat sysfault
 * and the command as one process.
 */
#pragma once

#include "session/spawn.h"

/* The signals to pass to loop_open. */
const int *foreground_signals(void);

/*
 * Waits for the command and, as strace -f does, for its descendants; but after a termination
 * signal, only for the command. Returns the command's wait status.
 */
int foreground_wait(struct loop *loop, pid_t command);
/* Reaps the remaining processes, after they have been killed. */
void foreground_reap(void);
