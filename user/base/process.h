/* Creates processes in ways that fork cannot, and reads their files in /proc. */
#pragma once

#include "base/text.h"

#include <sys/types.h>

/*
 * As fork, with CLONE_ flags. Given a cgroup's descriptor, the child starts in that cgroup, which
 * is milliseconds faster than moving it there. The caller must be single-threaded.
 */
pid_t process_clone(uint64_t flags, int exit_signal, int cgroup);
/* Waits for the child to exit. Returns its wait status, or -1. */
int process_reap(pid_t pid);

/* A close-on-exec copy of a descriptor of the process. Returns -1 and sets errno on failure. */
int process_copy_fd(pid_t pid, int fd);

/* Appends /proc/TID/NAME. Returns -1 and sets errno if the thread is gone. */
int process_read(pid_t tid, const char *name, struct text *out);
/* The target of the symlink /proc/TID/NAME, or NULL. */
char *process_link(pid_t tid, const char *name);
/* The last number on the line "KEY:" of a status file, or -1. `key` has no colon. */
long process_status_number(const struct text *status, const char *key);

/* The fields of /proc/PID/stat that sysfault uses. */
struct proc_stat {
	char state;
	pid_t parent;
	bool is_kernel_thread;
	bool has_called_exec; /* since its fork */
	uint64_t threads;
	uint64_t start_ticks; /* since boot; with the pid, it identifies the process */
	uint64_t cpu_ns;      /* user and system time */
};
/* Returns false if the process is gone. */
bool proc_stat_read(pid_t pid, struct proc_stat *out);
/* A process whose first thread has exited looks like a zombie, but may have other threads. */
bool proc_stat_has_exited(const struct proc_stat *info);
/* As proc_stat_read, but `cpu_ns` covers that one thread. */
bool proc_stat_read_thread(pid_t pid, pid_t tid, struct proc_stat *out);
