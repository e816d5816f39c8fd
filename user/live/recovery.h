/* Whether a target got over its faults, as far as its system calls show. */
#pragma once

#include "base/json_write.h"
#include "model/ruleset.h"
#include "stats_abi.h"

#include <sys/types.h>

struct target_exit {
	bool ended;
	int wait_status; /* -1 if it is not known */
};

struct recovery {
	const struct ruleset *rules;
	const struct sf_stats *stats;
	uint64_t crashes;   /* of processes, after a fault */
	pid_t spinning_tid; /* a thread that began to compute after its fault, and made no call
			       since */
};

/* Whether the calls of each rule that fired have worked since. */
bool recovery_is_complete(const struct recovery *recovery);
/* Adds "state" and "why". */
void recovery_assess(const struct recovery *recovery, const struct target_exit *target,
		     struct json_object *out);

bool thread_is_running(pid_t tid);
