/* The conditions of a disk, with the details that only a stopped call shows. */
#pragma once

#include "ptrace/tracer.h"

/* Returns whether the stopped call meets the condition of that rule, and if so sets its action. */
bool disk_condition_meet(struct tracer *tracer, struct tracee *tracee, size_t rule,
			 enum sf_test test);
/* At the return of a call that has met one. */
void disk_condition_return(const struct tracee *tracee);
