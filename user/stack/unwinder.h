/* Call stacks from libdw's unwinder, which needs no frame pointers. */
#pragma once

#include "model/stack.h"
#include "stack/thread_view.h"

struct unwinder;

struct unwinder *unwinder_new(void);
void unwinder_free(struct unwinder *unwinder);

/*
 * The stack of a thread of process `pid`. It is never NULL, though it may be empty, and lasts until
 * the next call for that process. Its module names last as long as the unwinder.
 */
const struct stack *unwinder_unwind(struct unwinder *unwinder, pid_t pid, struct thread_view *view);
/* The processes' files lie under this directory, which must last as long as the unwinder. */
void unwinder_set_root(struct unwinder *unwinder, const char *root);

/* For copied stacks, whose process may be gone by unwinding time: these track its mappings. */
void unwinder_remember(struct unwinder *unwinder, pid_t pid);
void unwinder_inherit(struct unwinder *unwinder, pid_t child, pid_t parent);
void unwinder_add_module(struct unwinder *unwinder, pid_t pid, uint64_t start, uint64_t end,
			 const char *path);

/* Call when the process has exited, or has loaded other code. */
void unwinder_forget(struct unwinder *unwinder, pid_t pid);
