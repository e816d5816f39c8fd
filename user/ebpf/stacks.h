/* Unwinds the stacks that eBPF has copied, even after their process has exited. */
#pragma once

#include "abi.h"
#include "cgroup/pids.h"
#include "model/event.h"
#include "stack/thread_view.h"

struct ebpf_stacks;

/* `python_layouts` is the descriptor of that map. */
struct ebpf_stacks *ebpf_stacks_new(int python_layouts);
void ebpf_stacks_free(struct ebpf_stacks *stacks);

/* Adds processes that are running already. Their files are under `root`, which may be NULL. */
void ebpf_stacks_add_processes(struct ebpf_stacks *stacks, const char *root,
			       const struct pids *pids);
/* Needs every record, to follow the processes and their mappings. */
void ebpf_stacks_track(struct ebpf_stacks *stacks, const struct sf_event *raw);
/* Looks for interpreters in the programs that have just started. */
void ebpf_stacks_poll(struct ebpf_stacks *stacks);

/* Both return the stack of the event's thread, with its source frames, until the next call. */
const struct stack *ebpf_stacks_unwind(struct ebpf_stacks *stacks, const struct event *event,
				       const struct sf_stacked_event *raw);
const struct stack *ebpf_stacks_unwind_view(struct ebpf_stacks *stacks, const struct event *event,
					    struct thread_view *view);
