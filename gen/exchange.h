/*
 * The requests that one task takes: its question, that question again in another dialect, and a
 * check that the model was given the whole prompt.
 */
#pragma once

#include "dialect.h"
#include "endpoint.h"
#include "task.h"

/* What all tasks share. */
struct server {
	const struct gen_job *job;
	struct endpoint endpoint;
	struct dialect dialect;
};

/* Starts zeroed but for `task`, and needs outcome_free. */
struct exchange {
	struct task task;
	struct dialect sent;
	uint64_t padding; /* not 0 once the answer is in `outcome`, and waits for the check */
	struct outcome outcome;
};

/* The body of the next request. */
char *exchange_request(struct exchange *exchange, const struct server *server, const char *page);
/* Takes a 2xx reply, or NULL and the error. Returns whether the outcome is final. */
bool exchange_take(struct exchange *exchange, struct server *server, const char *page,
		   const char *reply, const char *problem);
