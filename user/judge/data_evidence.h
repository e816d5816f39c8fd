/* Words the evidence of the rerun test. Each string is a new one. */
#pragma once

#include "judge/data_input.h"

/* How the file differs from the golden runs, as in `"f" is empty`. */
char *evidence_of_file(const struct data_input *in, const struct file_set *files, const char *name);
/* For a rerun that refuses: what was left behind, and what the rerun said. */
char *evidence_of_leftovers(const struct data_input *in);
/* `file` is one of `files`. `successor` is the file that should have had its content; or NULL. */
struct data_verdict data_loss_verdict(const struct data_input *in, const struct artifact *file,
				      const struct file_set *files, const char *successor);
