/* Reads a ring buffer of struct sf_event, and hands the events to a job's sink. */
#pragma once

#include "engine/engine.h"

struct ebpf_ring;

/* Throws away what an earlier job left in the ring. */
int ebpf_ring_open(int fd, const struct engine_run *run, struct ebpf_ring **out, struct error *err);
/* The processes of a running target, and the folder that their files are under. */
void ebpf_ring_add_processes(struct ebpf_ring *ring, const char *root, const struct pids *pids);
/* Returns whether the ring is empty. In a flood it stops early, so that signals get their turn. */
bool ebpf_ring_drain(struct ebpf_ring *ring);
void ebpf_ring_close(struct ebpf_ring *ring);
