/* POSTs many requests in parallel, and retries those that a busy or failing server rejected. */
#pragma once

#include "endpoint.h"
#include "errorload/gen_job.h"

#define CLIENT_SEND_AGAIN 1

struct client_work {
	size_t count;
	char *(*body)(void *context, size_t index);
	/*
	 * Called with the body of a 2xx reply, or with NULL and the error. If it returns
	 * CLIENT_SEND_AGAIN, `body` gives another request for the same index.
	 */
	int (*done)(void *context, size_t index, const char *reply, const char *problem,
		    struct error *err);
	void *context;
};

/*
 * Fails on an error that would affect every request, such as a wrong key or no server. Requests
 * that are in flight by then are still completed, since they may be billed.
 */
int client_run(const struct endpoint *endpoint, const struct gen_job *job,
	       const struct client_work *work, struct error *err);
