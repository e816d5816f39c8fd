/* Unwinding the stacks that eBPF copied, even once their process has ended. */
#pragma once

#include "stack/unwinder.h"

/* Keeps track of what each process has mapped. It wants every record of the ring, in order. */
void ebpf_stacks_track(struct unwinder *unwinder, const struct sf_event *raw);
const struct stack *ebpf_stacks_unwind(struct unwinder *unwinder,
				       const struct sf_stacked_event *raw);
