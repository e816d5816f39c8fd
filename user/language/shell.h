/* The frames of shell scripts. bash's have lines; of another shell, only the script is known. */
#pragma once

#include "language/language.h"

/* At an execve: as the language's `read`, but a frame without a line names the new command. */
void shell_read_command(void *state, const struct stopped_thread *thread, struct backtrace *out);
