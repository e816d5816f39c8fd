/* A target as a line for the user's shell. */
#pragma once

#include "target/target.h"

/*
 * Whether such a line can do what a run does. It cannot if the target needs something that exists
 * only in the sandbox: an image, its own files, set-up or another user. A server needs its
 * workload, and only the sandbox keeps it off the machine's network.
 */
bool target_runs_outside(const struct target *target);
/*
 * The command with its folder, environment and standard input, run by the words of `prefix`.
 * `before` and `after` are shell text; what `before` changes ends with the line.
 */
char *target_command_line(const struct target *target, const char *before,
			  const struct strings *prefix, const char *after);
