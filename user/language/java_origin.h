/* Whose code a loaded class is, by its name and by where it was loaded from. */
#pragma once

#include "language/java_vm.h"

enum code_origin java_origin(struct java_vm *vm, uint64_t class, const char *name);
