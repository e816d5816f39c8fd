/* Call stacks from libdw's unwinder, which needs no frame pointers. */
#pragma once

#include "model/site.h"
#include "stack/thread_view.h"

struct unwinder;

struct unwinder *unwinder_new(void);
void unwinder_free(struct unwinder *unwinder);

/*
 * The stack of a thread of process `pid`. It is never NULL, though it may be empty, and lasts until
 * the next call for that process. Its module names last as long as the unwinder.
 */
const struct stack *unwinder_unwind(struct unwinder *unwinder, pid_t pid, struct thread_view *view);
/* The process has ended, or has loaded other code. */
void unwinder_forget(struct unwinder *unwinder, pid_t pid);
