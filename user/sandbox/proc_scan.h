/* Counts the other processes of a sandbox, from inside it. */
#pragma once

#include "base/vec.h"
#include "syscall/syscall.h"

#include <sys/types.h>

#define CENSUS_ARGS 6

struct census_thread {
	pid_t pid, tid;
	char state; /* as in /proc/PID/stat */
	uint64_t cpu_ns;
};

struct census {
	VEC(struct census_thread) threads; /* that are alive, the lowest pid first */
	uint32_t processes;
	uint64_t resident; /* bytes that are not files' */
};

/* Replaces what `census` held. */
void census_take(struct census *census);
uint32_t census_descriptors(const struct census *census);
/* The 64-bit call that a thread is blocked in, or NULL. `args` may be NULL. */
const struct syscall *census_call(pid_t tid, uint64_t args[CENSUS_ARGS]);
void census_free(struct census *census);
