/*
 * probe SCENARIO [ARG...] prepares, prints "ready" and waits for a line or the end of its input. It
 * then takes the scenario's name as its own, for comm=, and prints "LABEL: RESULT" for each call.
 * The tests of conditions compare that with what it prints under the real thing.
 */
#include "probe/probe.h"

#include <signal.h>
#include <string.h>

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(struct probe *probe);
	} scenarios[] = {
		{ "space", space },
		{ "read-only", read_only },
		{ "broken", broken },
		{ "slow-disk", slow_disk },
		{ "descriptors", descriptors },
		{ "processes", processes },
		{ "memory", memory },
		{ "ended", ended },
		{ "refused", refused },
		{ "cut-short", cut_short },
		{ "silent", silent },
		{ "slow-peer", slow_peer },
		{ "late", late },
		{ "names", names },
	};
	sigset_t blocked;

	sigemptyset(&blocked);
	sigaddset(&blocked, SIGPIPE);
	sigprocmask(SIG_BLOCK, &blocked, NULL);
	for (size_t i = 0; argc > 1 && i < sizeof(scenarios) / sizeof(*scenarios); i++) {
		if (strcmp(argv[1], scenarios[i].name) == 0) {
			scenarios[i].run(&(struct probe){ .scenario = argv[1], .args = argv + 2 });
			return 0;
		}
	}
	return 2;
}
