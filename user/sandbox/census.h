/* Counts the other processes of a sandbox, from inside it. */
#pragma once

#include "base/vec.h"

#include <sys/types.h>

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
void census_free(struct census *census);
