/* Runs a program and captures its output. Several can run at once. */
#pragma once

#include "base/text.h"

#include <sys/types.h>

struct subprocess {
	pid_t pid; /* 0 if the program is not installed */
	int output, errors;
	uint64_t deadline;
	struct text reply;
	char *error_line; /* if the program failed: the last line of its stderr */
};

void subprocess_start(struct subprocess *child, const char *const *argv);
void subprocess_finish(struct subprocess *child);
void subprocess_free(struct subprocess *child);
