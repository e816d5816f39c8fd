/* The hash by which two polls tell that no thread has run in between. */
#include "check.h"

#include "base/process.h"
#include "sandbox/deadlock.h"

#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

static void ignore(UNUSED int signal)
{
}

/* Polls for up to five seconds, until the process is blocked with another hash than `previous`. */
static uint64_t next_hash(pid_t pid, uint64_t previous)
{
	AUTO(proc_scan_free) struct proc_scan scan = { 0 };

	*VEC_ADD(&scan.threads) = (struct scanned_thread){ .pid = pid, .tid = pid, .state = 'S' };
	for (int i = 0; i < 5000; i++) {
		uint64_t hash = blocked_state_hash(&scan);

		if (hash && hash != previous)
			return hash;
		usleep(1000);
	}
	return 0;
}

static void the_hash_changes_when_a_thread_has_run(void)
{
	/* The machine's TCP timers would count as pending. */
	CHECK(unshare(CLONE_NEWNET) == 0 || unshare(CLONE_NEWUSER | CLONE_NEWNET) == 0);
	signal(SIGUSR1, ignore);

	pid_t child = fork();

	CHECK(child >= 0);
	if (child == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		for (;;)
			sigsuspend(&(sigset_t){ 0 });
	}
	uint64_t before = next_hash(child, 0);

	kill(child, SIGUSR1);

	uint64_t after = next_hash(child, before);

	kill(child, SIGKILL);
	process_reap(child);
	CHECK(before && after);
}

RUN_TESTS(TEST(the_hash_changes_when_a_thread_has_run))
