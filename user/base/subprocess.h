/* Asking another program a question. Several can be under way at once. */
#pragma once

#include "base/text.h"

#include <sys/types.h>

struct subprocess {
	pid_t pid; /* 0 if the program is not installed */
	int output, errors;
	uint64_t deadline;
	struct text reply;
	char *error_line; /* if it failed: its last word */
};

void subprocess_start(struct subprocess *child, const char *const *argv);
void subprocess_finish(struct subprocess *child);
void subprocess_free(struct subprocess *child);
