/* Copies the current thread's Python frames. User space names them; see language_python.c. */
#pragma once

#include "registers.h"
#include "task_filter.h"

#define MAX_INTERPRETERS 4
#define MAX_PYTHON_THREADS 512 /* the newest come first */
#define MAX_PTHREAD_SIZE 4096  /* as in python_threads.c */

/* By pid. User space fills it. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, SF_PYTHON_PROCESSES);
	__type(key, __u32);
	__type(value, struct sf_python_layout);
} python_layouts SEC(".maps");

/* 0 if it cannot be read. */
SF_INLINE __u64 user_word(__u64 address)
{
	__u64 word = 0;

	bpf_probe_read_user(&word, sizeof(word), (void *)address);
	return word;
}

/* A child that was forked just now has no entry yet. */
SF_INLINE struct sf_python_layout *python_layout(void)
{
	struct task_struct *process = bpf_get_current_task_btf()->group_leader;
	__u32 own = visible_pid(process);
	__u32 parent = visible_pid(process->real_parent->group_leader);
	struct sf_python_layout *layout = bpf_map_lookup_elem(&python_layouts, &own);

	return layout ? layout : bpf_map_lookup_elem(&python_layouts, &parent);
}

/* Sets `top` to the current thread's innermost frame in the interpreter, if it has one there. */
SF_GLOBAL int find_python_frame(struct sf_python_layout *layout, __u64 interpreter, __u64 *top)
{
	if (!(records & SF_RECORD_COPIES) || !layout || !top)
		return 0;
	__u64 pointer = THREAD_POINTER(bpf_get_current_task_btf());
	__u64 state = user_word(interpreter + layout->first_thread);

	for (int i = 0; state && i < MAX_PYTHON_THREADS; i++) {
		if (pointer - user_word(state + layout->thread_id) < MAX_PTHREAD_SIZE)
			break;
		state = user_word(state + layout->next_thread);
	}
	if (pointer - user_word(state + layout->thread_id) >= MAX_PTHREAD_SIZE)
		return 0;
	__u64 frame = user_word(state + layout->frame);

	if (layout->has_cframe)
		frame = user_word(frame + layout->frame_in_cframe);
	if (frame)
		*top = frame;
	return 0;
}

SF_GLOBAL int copy_python_stack(struct sf_python_stack *out)
{
	if (!(records & SF_RECORD_COPIES) || !out)
		return 0;
	struct sf_python_layout *layout = python_layout();
	__u64 frame = 0;

	out->depth = 0;
	if (!layout)
		return 0;
	__u64 interpreter = user_word(layout->first_interpreter);

	for (int i = 0; interpreter && i < MAX_INTERPRETERS; i++) {
		find_python_frame(layout, interpreter, &frame);
		interpreter = user_word(interpreter + layout->next_interpreter);
	}
	for (int i = 0; frame && i < SF_PYTHON_FRAMES; i++) {
		out->frames[i] = (struct sf_python_frame){
			.code = user_word(frame + layout->code),
			.instruction = user_word(frame + layout->instruction),
			.owner = user_word(frame + layout->owner),
			.copy_index = user_word(frame + layout->copy_index),
		};
		out->depth = i + 1;
		frame = user_word(frame + layout->caller);
	}
	return 0;
}
