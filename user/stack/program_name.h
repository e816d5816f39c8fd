/* The name by which a process's program was run. */
#pragma once

#include <sys/types.h>

/*
 * The path that was given to exec, if it leads to `file`, the process's program, under another
 * name. Otherwise NULL, as for a script, whose program is its interpreter.
 */
char *program_run_as(pid_t pid, const char *file);
