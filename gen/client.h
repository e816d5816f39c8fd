/* POSTs many requests in parallel, and repeats those that a busy or broken server turned away. */
#pragma once

#include "endpoint.h"
#include "errorload/gen_job.h"

struct client_work {
	size_t count;
	char *(*body)(void *context, size_t index);
	/* Once for each: the body of a 2xx reply, or else NULL and what went wrong. */
	int (*done)(void *context, size_t index, const char *reply, const char *problem,
		    struct error *err);
	void *context;
};

/*
 * Fails when going on is of no use: a wrong key, no server. Requests that are on their way by then
 * are still seen to their end, as they may be paid for.
 */
int client_run(const struct endpoint *endpoint, const struct gen_job *job,
	       const struct client_work *work, struct error *err);
