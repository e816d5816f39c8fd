/* Asking another program a question. Several can be under way at once. */
#pragma once

#include "base/text.h"

#include <sys/types.h>

struct inquiry {
	pid_t pid; /* 0 if the program is not installed */
	int output, errors;
	uint64_t deadline;
	struct text answer;
	char *complaint; /* if it failed: its last word */
};

void inquiry_start(struct inquiry *inquiry, const char *const *argv);
void inquiry_finish(struct inquiry *inquiry);
void inquiry_free(struct inquiry *inquiry);
