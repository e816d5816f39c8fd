/* Go runs C code on another stack than the goroutine's, so unwinding ends where C was entered. */
#pragma once

#include "stack/symbols.h"
#include "stack/thread_view.h"

enum go_callers {
	GO_CALLERS_UNKNOWN, /* also for any stack that is not such a call */
	GO_CALLERS_FOUND,
	GO_CALLERS_NONE, /* the scheduler made the call, as it does to start a thread */
};

/* Adds the goroutine's raw frames to `out`. The thread is stopped; only x86-64 is read. */
enum go_callers go_callers_read(struct symbols *symbols, const struct stack *native,
				struct thread_view *view, struct backtrace *out);
