/* One traced thread, and the operations that are possible while it is stopped. */
#pragma once

#include "model/event.h"
#include "ptrace/short_io.h"

/* Counts the bytes that a call moves, once it has returned. */
struct meter {
	uint64_t *total;	   /* NULL for none */
	uint64_t counted;	   /* in advance, at its entry */
	uint64_t uncounted;	   /* at the start of what it moves */
	const struct rule *closes; /* the peer-closed whose after= it counts for; or NULL */
};

struct tracee {
	pid_t tid, pid;
	pid_t inner_tid, inner_pid;
	pid_t parent;
	char comm[16];	  /* as last read */
	bool started;	  /* has execed the target, and no longer runs sysfault's code */
	bool in_call;	  /* the current call needs handling when it returns */
	bool watched;	  /* the run's watcher wants its result */
	bool interrupted; /* seized, and not stopped yet */
	bool moved_out;	  /* of the target's cgroup */
	bool unfiltered;  /* its own seccomp filter is suspended for the current call */

	struct sf_loader *loader; /* while the faults wait for its dynamic loader; else NULL */

	/* when= counters by scope and binding; a process's are kept in its first thread. */
	VEC(uint64_t) counts[SF_SCOPE_ALL];

	/* The current call. */
	struct event call;
	char *path, *address;
	char text[SF_DATA_SIZE];
	struct stack stack;
	const struct rule *rule; /* the rule that fired on the call; or NULL */
	struct short_io_undo short_io;
	struct meter meter;
	bool edits_statfs;
	bool may_be_reset;	 /* it reads a socket that peer-down could reset meanwhile */
	uint64_t awaited_socket; /* by inode: the call waits for its queued sends; or 0 */

	uint64_t delayed_until; /* while a delay keeps it stopped; else 0 */
};

struct tracee *tracee_new(pid_t tid);
void tracee_free(void *value);
void tracee_read_comm(struct tracee *tracee);
/* An event of this thread, now. */
struct event tracee_event(const struct tracee *tracee, enum event_type type);
enum sf_fd_kind tracee_fd_kind(const struct tracee *tracee, int fd);
/* Fills in the text and the socket address of its call. */
void tracee_read_data(struct tracee *tracee);
