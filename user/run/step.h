/* Carries out one step against a server, and says how the server answered. */
#pragma once

#include "run/state.h"

struct client {
	struct run *stage;
	int held; /* the connection that stays open between steps; or -1 */
	struct text recv_buf;
	bool faulted; /* its programs get faults too */
	const char *body_name;
	struct text body;
	struct text last_reply; /* the last reply, as far as a pattern took it; all of a program's
				   output */
};

/*
 * How long one request, or one step that is tried again and again, may take. At `patience` the
 * faults are ended, if any has fired; so whether an answer comes at all does not depend on it.
 */
struct wait {
	uint64_t patience, limit;
};

struct answer {
	enum reply reply;
	struct note what; /* for any but an ok one */
};

/* `number` replaces {i}. Fails only if the step itself cannot be carried out. */
int client_attempt(struct client *client, const struct step *step, uint64_t number,
		   struct wait wait, struct answer *out, struct error *err);
void client_disconnect(struct client *client);
/* Ends the faults, having looked whether they make the server spin. */
void client_end_faults(struct client *client);
