/* The lines of a call log that tell of a signal, or of a thread's end. */
#pragma once

#include "base/text.h"

#include <signal.h>

/* "--- SIGUSR1 {si_signo=SIGUSR1, ...} ---". With no `info`, the signal has stopped the thread. */
void log_signal(struct text *out, int signal, const siginfo_t *info);
/* "+++ exited with 0 +++" */
void log_end(struct text *out, int wait_status);
