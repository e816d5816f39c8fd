/* Unwinds the stacks that eBPF copied, even after their process has exited. */
#pragma once

#include "stack/unwinder.h"

/* Tracks each process's mappings. Must get every record of the ring, in order. */
void ebpf_stacks_track(struct unwinder *unwinder, const struct sf_event *raw);
const struct stack *ebpf_stacks_unwind(struct unwinder *unwinder,
				       const struct sf_stacked_event *raw);
