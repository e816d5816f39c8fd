/* The events that an engine records. */
#pragma once

#include "base/json_write.h"
#include "model/aftermath_summary.h"
#include "model/rule.h"

#include <sys/types.h>

enum event_type {
	EVENT_FAULT,
	EVENT_CALL,   /* when the call returns, or its thread exits */
	EVENT_START,  /* a new process */
	EVENT_EXEC,   /* `path` is the program */
	EVENT_SIGNAL, /* a signal that kills by default is about to be delivered; ptrace only */
	EVENT_EXIT,   /* a process has ended */
	EVENT_ERROR,  /* a sample of the calls that failed with no fault injected */
	/* The entry or the return of a call near a condition on packets; see observe/peer_waits.h.
	 */
	EVENT_SAMPLE,
	EVENT_AFTERMATH, /* of a fault that has a `sample_id` */
};

/* The latest time in which a rule held. Both are 0 before the first; `end_ns` is 0 while it lasts.
 */
struct rule_hold {
	uint64_t begin_ns, end_ns;
};

static inline bool rule_holds_at(struct rule_hold hold, uint64_t time_ns)
{
	return hold.begin_ns && time_ns >= hold.begin_ns && (!hold.end_ns || time_ns < hold.end_ns);
}

/* The pointers are valid only during the sink's callback. */
struct event {
	enum event_type type;
	uint64_t time_ns;	    /* as clock_now(); of a call, its entry */
	pid_t pid, tid;		    /* in sysfault's PID namespace */
	pid_t inner_pid, inner_tid; /* in the target's own */
	const char *comm;
	const struct stack *stack; /* if stacks are recorded */

	/* Faults and calls. */
	const struct syscall *call;
	enum abi abi;
	uint64_t args[SF_ARGS];
	uint64_t args_address; /* where they lie, if not in registers (indirect.h); ptrace only */
	const char *path;      /* of the first file that the call names, or NULL */
	const char *address;   /* the call's socket address, or NULL */
	const char *text;      /* the first bytes written; not NUL-terminated */
	size_t text_length;
	enum sf_fd_kind fd_kind;
	bool is_filtered;	 /* by engine_run.paths or .except */
	const struct rule *rule; /* of a fault */
	struct rule_action action;
	bool returned;
	int64_t result;
	uint64_t duration_ns;
	struct sf_socket_call on; /* of a sample */
	uint64_t sample_id;	  /* of a fault that was found in samples, from 1; else 0 */
	const struct aftermath_summary *aftermath;

	pid_t other_pid; /* the parent of a new process; the sender of a signal, or 0 */
	int signal;
	int wait_status;
};

struct event_sink {
	void (*take)(void *context, const struct event *event);
	void (*flush)(void *context); /* no more events are waiting; may be NULL */
	void *context;
};

/* The event's time is given relative to `start_ns`. */
struct json_object *event_to_json(const struct event *event, uint64_t start_ns);

/* "127.0.0.1:80", "[::1]:80", "/run/x.sock" or "@abstract"; NULL for other families. */
char *socket_address_text(const void *bytes, size_t length);

/* The status that a shell would give. */
int wait_status_code(int wait_status);
/* "exit status 1", "killed by SIGSEGV" */
char *wait_status_text(int wait_status);
