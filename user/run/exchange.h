/* One attempt at a step: its waits, its connection, and the sentence that tells how it failed. */
#pragma once

#include "run/client.h"
#include "sandbox/address.h"

#define MAX_REPLY ((size_t)64 << 20)

struct exchange {
	struct client *client;
	const struct step *step;
	struct deadlines deadlines;
	struct answer *answer;
	struct bindings bindings;
	char *expect, *error;	/* expanded; may be NULL */
	char *label;		/* made first, since a step may capture the values that it uses */
	uint64_t waiting_since; /* with nothing sent or received */
	const struct capture *missing; /* what made an otherwise right reply wrong */
};

void exchange_free(struct exchange *exchange);
/* Waits a while. `watch` may be NULL. Returns false once the time is up. */
bool exchange_wait(struct exchange *exchange, struct pollfd *watch);

/* Makes the socket. Sets the answer's reply if the server does not accept it. */
int exchange_connect(struct exchange *exchange, const union socket_address *server, int *fd,
		     struct error *err);
enum reply exchange_send(struct exchange *exchange, int fd, const struct text *request);
/* Appends what has come. That is nothing, with REPLY_OK, if the server has closed in order. */
enum reply exchange_receive(struct exchange *exchange, int fd, bool is_continued, struct text *out);

/* Whether the patterns, which may match anywhere, let this output or body pass. */
enum reply exchange_search(const struct exchange *exchange, const struct text *output);
/* For a reply that has passed so far. It is wrong if it lacks a value. `http` may be NULL. */
enum reply exchange_capture(struct exchange *exchange, const struct text *reply,
			    const struct http_reply *http);
/* Unless the answer is REPLY_OK. `how` may be NULL, for the usual words. */
void exchange_describe(const struct exchange *exchange, const char *how,
		       const struct text *received);
