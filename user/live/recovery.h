/* Decides from a target's system calls whether the target recovered from its faults. */
#pragma once

#include "engine/engine.h"

struct target_exit {
	bool exited;
	int wait_status; /* -1 if unknown */
};

struct recovery {
	const struct ruleset *rules;
	struct sf_stats *stats;
	bool faults_ended;
	uint64_t crashes;   /* processes that crashed after the first fault */
	pid_t spinning_tid; /* a thread on the CPU that has made no call since its fault; or 0 */
};

enum recovery_state {
	RECOVERY_UNKNOWN,
	RECOVERY_RECOVERED,
	RECOVERY_NOT_RECOVERED,
};

struct recovery_result {
	enum recovery_state state;
	struct text reason;
	uint64_t crashes;
};

/* Forgets the calls that succeeded while a condition held: a full disk still takes overwrites. */
void recovery_end_faults(struct recovery *recovery);
/* Whether, for each rule that fired, the latest matching call since the last fault succeeded. */
bool recovery_is_complete(const struct recovery *recovery);
struct recovery_result recovery_assess(const struct recovery *recovery,
				       const struct target_exit *target);
void recovery_result_free(struct recovery_result *result);

/* Whether the thread is running or runnable. */
bool thread_is_running(pid_t tid);
