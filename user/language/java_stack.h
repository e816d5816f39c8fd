/* Walks the interpreted and compiled frames of a Java thread on x86-64. */
#pragma once

#include "language/java_vm.h"

/* It ends at the first frame that it cannot decode. */
void java_stack_read(struct java_vm *vm, const struct stopped_thread *thread,
		     struct backtrace *out);
