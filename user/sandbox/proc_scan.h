/* Scans /proc for the other processes of a sandbox, from inside the sandbox. */
#pragma once

#include "base/vec.h"
#include "syscall/syscall.h"

#include <sys/types.h>

#define PROC_SCAN_ARGS 6

struct scanned_thread {
	pid_t pid, tid;
	char state; /* as in /proc/PID/stat */
	uint64_t cpu_ns;
};

struct proc_scan {
	VEC(struct scanned_thread) threads; /* live threads, lowest pid first */
	uint32_t processes;
	uint64_t resident; /* resident bytes that no file backs */
};

/* Replaces the contents of `scan`. */
void proc_scan(struct proc_scan *scan);
uint32_t proc_scan_descriptors(const struct proc_scan *scan);
/* The 64-bit call that a thread is blocked in, or NULL. `args` may be NULL. */
const struct syscall *thread_blocked_call(pid_t tid, uint64_t args[PROC_SCAN_ARGS]);
void proc_scan_free(struct proc_scan *scan);
