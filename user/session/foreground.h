/* Runs one command in sysfault's place: the terminal and other programs can treat them as one. */
#pragma once

#include "session/spawn.h"

/* The signals to open the supervisor with. */
const int *foreground_signals(void);

/*
 * Waits for the command and, as strace -f does, for all that it started; but once sysfault is told
 * to end, only for the command. Returns its wait status.
 */
int foreground_wait(struct loop *loop, pid_t command);
/* Reaps what is left, once it has been killed. */
void foreground_reap(void);
