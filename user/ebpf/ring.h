/* Reads a ring buffer of struct sf_event, and passes the events to a run's sink. */
#pragma once

#include "engine/engine.h"

struct ebpf_ring;

/*
 * Discards the events that an earlier run left in the ring. `python_layouts` is the descriptor of
 * that map; or -1 if the ring gets no stacks.
 */
int ebpf_ring_open(int fd, int python_layouts, const struct engine_run *run, struct ebpf_ring **out,
		   struct error *err);
/* Registers the processes of a running target, and the root directory of their files. */
void ebpf_ring_add_processes(struct ebpf_ring *ring, const char *root, const struct pids *pids);
/* NULL if the ring gets no stacks. */
struct ebpf_stacks *ebpf_ring_stacks(struct ebpf_ring *ring);
/* Returns whether the ring is empty. Under load it returns early, so that signals are handled. */
bool ebpf_ring_drain(struct ebpf_ring *ring);
void ebpf_ring_close(struct ebpf_ring *ring);
