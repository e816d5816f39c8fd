/* A progress bar with the time left, on standard error. It shows only on a terminal. */
#pragma once

#include "base/memory.h"

struct progress {
	const char *label;
	uint64_t total, done;
	uint64_t done_before; /* done at the start; left out of the rate */
	uint64_t start_ns, drawn_ns;
	bool on_terminal, visible;
};

void progress_start(struct progress *progress, const char *label, uint64_t done, uint64_t total);
/* Counts one item as done. `note`, which may be NULL, is shown after the bar. */
void progress_step(struct progress *progress, const char *note);
/* Erases the bar, before other output or at the end. The next step draws it again. */
void progress_clear(struct progress *progress);
