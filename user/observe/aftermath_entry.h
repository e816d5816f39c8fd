/* One fault, and the reactions of its thread so far. */
#pragma once

#include "model/aftermath_summary.h"
#include "model/event.h"

struct story {
	void *id; /* from aftermath_sink.identify; not owned */
	pid_t pid, tid;
	const struct syscall *call;
	int fd, error, signal; /* -1, 0 and 0 where the fault has none */
	char *path;
	uint64_t start_ns, latest_fault_ns, latest_retry_ns;
	bool retry_is_possible;

	uint64_t faults, retries;
	uint64_t calls; /* since the fault or the latest retry */
	bool retry_worked, went_on, closed, computing;
	struct text log;
	int log_fd;
	bool ended;
	int wait_status;
};

struct story *story_new(const struct event *fault, void *id);
void story_free(struct story *story);
/* Whether the call or fault is the faulted call once more. */
bool story_is_retry(const struct story *story, const struct event *event);
void story_add_retry(struct story *story, const struct event *event);
void story_add_call(struct story *story, const struct event *call);
void story_add_exit(struct story *story, int wait_status);
struct aftermath_summary story_summarize(const struct story *story);
