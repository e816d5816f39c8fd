#include "wait.h"

#include "base/clock.h"
#include "model/probe.h"

#include <unistd.h>

int wait_for_any(struct pollfd *fds, size_t count, uint64_t deadline, struct error *err)
{
	struct pollfd all[1 + WAIT_MAX_FDS] = { { .fd = PROBE_SOCKET_FD } };
	uint64_t now = clock_now();
	const struct timespec timeout = clock_timespec(deadline - now);

	memcpy(all + 1, fds, count * sizeof(*fds));
	if (now >= deadline || TEMP_FAILURE_RETRY(ppoll(all, 1 + count, &timeout, NULL)) <= 0)
		return error_code(err, ETIMEDOUT, "timed out");
	memcpy(fds, all + 1, count * sizeof(*fds));
	return all[0].revents ? error_code(err, ECANCELED, "the experiment has ended") : 0;
}
