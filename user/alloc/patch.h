/*
 * Puts the shim into a program that has its own malloc, as a static one does. The shim is mapped
 * just below the program, and each direct call of the allocator is changed to call the shim. Only
 * the process's memory changes. shim/entry.c describes the two steps.
 */
#pragma once

#include "stack/elf_file.h"

#include <sys/types.h>

/* The process is stopped at its exec. Returns whether it will make the call SHIM_MARK_MAPPED. */
bool patch_begin(pid_t pid, const struct elf_file *program);
/* It is stopped at the end of that call, with these arguments. Returns whether it has the shim. */
bool patch_finish(pid_t pid, const struct elf_file *program, const uint64_t *args);
