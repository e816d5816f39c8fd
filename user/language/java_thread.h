/* Finds HotSpot's record of a stopped thread. */
#pragma once

#include "language/java_vm.h"

/*
 * The address of the JavaThread, if it has left Java code for a native library. It is 0 for the
 * VM's own threads, and for a Java thread for which the VM itself is working.
 */
uint64_t java_thread_in_native(struct java_vm *vm, const struct stopped_thread *thread);
