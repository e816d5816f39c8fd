/* One pending fault, and what the faulted thread has done since. Private to aftermath.c. */
#pragma once

#include "model/aftermath_summary.h"
#include "model/event.h"

/* How a wait for a peer ended. */
enum wait_end {
	WAIT_NONE,
	WAIT_GAVE_UP,
	WAIT_STILL_WAITING,
	WAIT_CUT_SHORT, /* by the end of the faults, before such waits usually end */
	WAIT_ANSWERED,
	WAIT_FAILED,
	WAIT_PROCESS_ENDED,
	WAIT_UNANSWERED, /* it is unknown whether the program expected an answer */
	WAIT_UNSEEN,	 /* it ended while no calls were recorded */
};

struct aftermath_entry {
	void *id; /* from aftermath_sink.identify; not owned */
	pid_t pid, tid;
	const struct syscall *call;
	int fd, error, signal; /* -1, 0 and 0 if the fault has none */
	char *path;	       /* "" if the fault has none */
	int open_mode;	       /* the flags that tell why a file is opened */
	uint64_t site;	       /* the id of the fault's stack; or 0 */
	uint64_t start_ns, latest_fault_ns, latest_retry_ns;
	bool retry_is_possible;
	enum wait_end wait_end;
	uint64_t waited_ns; /* NEVER if unknown */

	uint64_t faults, retries;
	uint64_t calls; /* since the fault or the latest retry */
	bool retry_worked;
	bool continued; /* the thread made a call other than a log write, a close or an exit */
	bool closed;	/* the thread closed or shut down `fd` */
	bool busy;	/* the thread is on the CPU, and has made no call */
	struct text log;
	int log_fd;
	bool ended; /* the process ended in a way that counts as a reaction to the fault */
	int wait_status;
};

struct aftermath_entry *aftermath_entry_new(const struct event *fault, void *id);
void aftermath_entry_free(struct aftermath_entry *entry);
/* Whether a call or fault event repeats the faulted call, on the same file and to the same end. */
bool aftermath_entry_is_retry(const struct aftermath_entry *entry, const struct event *event);
void aftermath_entry_add_retry(struct aftermath_entry *entry, const struct event *event);
void aftermath_entry_add_call(struct aftermath_entry *entry, const struct event *call);
/* Some thread of the process has closed a descriptor, whose number another file may now get. */
void aftermath_entry_add_close(struct aftermath_entry *entry, const struct event *close);
void aftermath_entry_add_exit(struct aftermath_entry *entry, int wait_status);
struct aftermath_summary aftermath_entry_summarize(const struct aftermath_entry *entry);
