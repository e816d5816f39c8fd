/* What lets eBPF copy the frames of a CPython thread, which are gone soon after its call. */
#pragma once

#include <linux/types.h>

#define SF_PYTHON_FRAMES 64
#define SF_PYTHON_PROCESSES 4096

/* Of one process. The members are offsets, as in struct python_layout, except for the first. */
struct sf_python_layout {
	__u64 first_interpreter; /* the address of the pointer */
	__u32 next_interpreter, first_thread;
	__u32 next_thread, thread_id, frame, has_cframe, frame_in_cframe;
	__u32 caller, code, instruction, owner, copy_index;
};

/* The words at those offsets of a frame. */
struct sf_python_frame {
	__u64 code, instruction;
	__u32 owner, copy_index;
};

struct sf_python_stack {
	__u64 depth;
	struct sf_python_frame frames[SF_PYTHON_FRAMES]; /* innermost first */
};
