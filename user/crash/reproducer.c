#include "crash/reproducer.h"

#include "base/path.h"
#include "target/command_line.h"
#include "trial/strace_line.h"

#define ATTEMPTS 8

/* The fault counts the calls at one site. strace counts all of them, so its number is no lower. */
static bool try_numbers(struct trial *trial, const struct crash_fault *crash, const char *path)
{
	for (uint64_t number = crash->number;
	     number < crash->number + ATTEMPTS && number <= STRACE_MAX_CALLS; number++) {
		AUTO_FREE char *expression =
			xformat("inject=%s:signal=KILL:when=%" PRIu64, crash->syscall, number);

		if (trial_try_strace(trial, crash->syscall, path, expression))
			return true;
	}
	return false;
}

void crash_gather_evidence(struct trial *trial)
{
	const struct fault *fault = trial->faults.faults;
	const char *path = trial->result.call.path;
	AUTO_FREE char *strace = path_find_program("strace");

	if (!strace || fault->kind != FAULT_KILL || trial->faults.count > 1 || !fault->crash.rule ||
	    fault->crash.torn || !target_runs_outside(trial->env->target))
		return;
	if (!path || !try_numbers(trial, &fault->crash, path))
		try_numbers(trial, &fault->crash, NULL);
}
