/* One fault, and the reactions of its thread so far. */
#pragma once

#include "model/aftermath_summary.h"
#include "model/event.h"

struct aftermath_entry {
	void *id; /* from aftermath_sink.identify; not owned */
	pid_t pid, tid;
	const struct syscall *call;
	int fd, error, signal; /* -1, 0 and 0 where the fault has none */
	char *path;
	uint64_t start_ns, latest_fault_ns, latest_retry_ns;
	bool retry_is_possible;

	uint64_t faults, retries;
	uint64_t calls; /* since the fault or the latest retry */
	bool retry_worked, continued, closed, busy;
	struct text log;
	int log_fd;
	bool ended;
	int wait_status;
};

struct aftermath_entry *aftermath_entry_new(const struct event *fault, void *id);
void aftermath_entry_free(struct aftermath_entry *entry);
/* Whether the call or fault is the faulted call once more. */
bool aftermath_entry_is_retry(const struct aftermath_entry *entry, const struct event *event);
void aftermath_entry_add_retry(struct aftermath_entry *entry, const struct event *event);
void aftermath_entry_add_call(struct aftermath_entry *entry, const struct event *call);
void aftermath_entry_add_exit(struct aftermath_entry *entry, int wait_status);
struct aftermath_summary aftermath_entry_summarize(const struct aftermath_entry *entry);
