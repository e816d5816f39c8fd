/* How often a run with no fault makes each call, summed over all its threads and processes. */
#pragma once

#include "base/vec.h"
#include "syscall/syscall.h"

#define COUNT_LIMIT UINT64_C(1000000000000)

struct counts {
	uint64_t *calls; /* in the order of syscall_at */
	/* Strace counts the execve that starts the program, which no rule sees. */
	bool has_first_exec;
};

/* From sysfault's profile, a `strace -c` table or a `strace -f` log. */
int counts_read(const char *path, struct counts *out, struct strings *warnings, struct error *err);
void counts_free(struct counts *counts);

static inline uint64_t counts_of(const struct counts *counts, const struct syscall *call)
{
	return counts->calls ? counts->calls[call - syscall_at(0)] : 0;
}
