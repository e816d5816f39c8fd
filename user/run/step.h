/* Runs one step against a server, and classifies the reply. */
#pragma once

#include "run/captured.h"
#include "run/state.h"

struct client {
	struct run *run;
	int conn_fd; /* the connection that stays open between steps; or -1 */
	struct text recv_buf;
	bool faulted; /* the programs of its steps get faults too */
	const char *body_name;
	struct text body;
	/* The part of the last reply that a pattern matched, an HTTP body, or a program's output.
	 */
	struct text last_reply;
	struct captured captured;
};

/*
 * For one request, with all its retries. At `disarm` the faults end if any has fired, so whether a
 * reply ever comes does not depend on that moment.
 */
struct deadlines {
	uint64_t disarm, timeout;
};

struct answer {
	enum reply reply;
	unsigned status;  /* of a whole HTTP reply; or 0 */
	struct note what; /* for any reply but REPLY_OK */
};

/* `number` replaces {i}. Fails only if the step itself cannot be run. */
int client_attempt(struct client *client, const struct step *step, uint64_t number,
		   struct deadlines deadlines, struct answer *out, struct error *err);
void client_disconnect(struct client *client);
