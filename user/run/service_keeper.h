/*
 * For each service, a worker has a process that keeps it. That process has a sandbox of its own,
 * which shares only the network with the target's, so no fault, kill or scan of a run reaches it.
 */
#pragma once

#include "run/spec.h"
#include "sandbox/sandbox.h"

struct service_keepers {
	VEC(struct service_link) links; /* in the order of the target's services */
};

/* `beside` is the target's sandbox. `out` starts zeroed, and needs closing even after a failure. */
int service_keepers_open(const struct run_env *env, const struct sandbox *beside,
			 struct service_keepers *out, struct error *err);
/* After each run: kills the services. Fails if one could not start, or did not last. */
int service_keepers_end_run(const struct service_keepers *keepers, struct error *err);
void service_keepers_close(struct service_keepers *keepers);

/* The longest that a run may wait for its services. */
uint64_t services_longest_wait(const struct services *services);
