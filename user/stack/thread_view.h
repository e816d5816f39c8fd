/* A thread's registers, and its stack memory, read as far as it is needed. */
#pragma once

#include "base/process_memory.h"
#include "base/text.h"
#include "python_abi.h"
#include "syscall/arch.h"

struct thread_view {
	pid_t tid; /* 0 if `stack` is a copy, and nothing more can be read */
	struct registers registers;
	struct text stack; /* from the stack pointer up */
	bool at_end;
	uint64_t thread_pointer; /* of a thread that is not under ptrace; else 0 */
	const struct sf_python_stack
		*python; /* the frames that were copied with `stack`; or NULL */
};

/* Loads a thread that is stopped under ptrace. A view can be reused. */
int thread_view_load(struct thread_view *view, pid_t tid);
/* A word is as wide as the thread's registers. */
bool thread_view_read(struct thread_view *view, uint64_t address, uint64_t *word);
/* The word at a place of layout.h; 0 if it cannot be read. */
uint64_t thread_view_word(struct thread_view *view, uint32_t place);
void thread_view_free(struct thread_view *view);
