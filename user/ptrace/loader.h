/* Runs bpf/loader_state.h on a stopped tracee. */
#pragma once

#include "ptrace/tracee.h"

/* At the stop that reports an exec. */
void tracee_begin_loader(struct tracee *tracee);
/* At each stop for a call, while `tracee->loader` is set. Clears it when the loader is done. */
void tracee_follow_loader(struct tracee *tracee);
