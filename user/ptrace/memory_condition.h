/* The condition no-memory, where it depends on the tracee's mappings. */
#pragma once

#include "ptrace/tracee.h"

/* Returns whether the stopped call would take more private, writable memory, and if so refuses it.
 */
bool memory_condition_meet(struct tracee *tracee, enum sf_test test);
