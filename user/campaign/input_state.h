/* Reads the state of a target's input files, outside the sandbox. */
#pragma once

#include "model/input_files.h"
#include "target/target.h"

/* Adds each of the files that a run `used` to `out` with its state, unless it is no real input. */
void input_state_record(const struct target *target, const struct input_files *used,
			struct input_files *out);

/* The present state of a recorded file, by the same method. The caller frees `entries`. */
struct input_file input_state_now(const struct target *target, const struct input_file *recorded);
/*
 * How the file differs, as in "has changed"; NULL if it does not. Entries are not compared, and nor
 * are the modification times of two machines.
 */
const char *input_state_difference(const struct input_file *before, const struct input_file *now,
				   bool same_host);
/* Opens a path as the target would, with absolute links staying inside its root. */
int input_open(const struct target *target, const char *path, int flags);
/* 0 for anything but a regular file. */
uint64_t input_modified_ns(const struct target *target, const char *path);
