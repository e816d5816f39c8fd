/*
 * A file that a program forgets to close is flushed by its runtime, when no line of the program is
 * running. The line that opened the file then stands for that call.
 */
#pragma once

#include "base/map.h"
#include "language/language.h"

/* Of one process. A zeroed one is ready. */
struct openers {
	struct map by_path; /* struct backtrace */
};

bool call_opens_to_write(const struct event *call);
/* For such a call. It takes over `frames`. */
void openers_add(struct openers *openers, const struct stopped_thread *thread,
		 struct backtrace frames);
/* Replaces `frames` if the thread's call is such a flush. */
void openers_blame(const struct openers *openers, const struct stopped_thread *thread,
		   struct backtrace *frames);
void openers_free(struct openers *openers);
