/* The main function of the init of a service's sandbox. */
#pragma once

#include "run/service_link.h"
#include "run/spec.h"
#include "sandbox/sandbox.h"

/* One life of a service, from a request that starts it to the next request. */
struct service_life {
	const struct run_env *env; /* the target's */
	const struct service *service;
	enum service_request request;
	int socket;
	/* In shared memory. `became_ready` says that the init has replied to the request. */
	struct run_stats *stats;
};

/* The body of a sandbox_run, whose context is a struct service_life. */
int service_main(void *context, struct sandbox_inside inside, struct error *err);
