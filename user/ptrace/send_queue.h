/*
 * Delays what tracees send without delaying the tracees: their calls succeed at once, and the
 * tracer sends the bytes when they are due.
 */
#pragma once

#include "model/event.h"

struct queued_send {
	int copy; /* of the socket */
	uint64_t inode, due_ns;
	struct text bytes, address;
};

/* A zeroed one is empty. */
struct send_queue {
	VEC(struct queued_send) sends; /* the oldest first */
	size_t bytes;
};

/* Takes the bytes of a stopped call. Returns how many, or 0 if the call itself must run. */
uint64_t send_queue_add(struct send_queue *queue, const struct event *call, int copy,
			uint64_t due_ns);
/* Whether the socket with that inode has bytes waiting, which no other call may overtake. */
bool send_queue_has(const struct send_queue *queue, uint64_t inode);
/* Sends what is due by `until`. Returns when to call it again. */
uint64_t send_queue_flush(struct send_queue *queue, uint64_t until);
/* Sends the rest, as far as the peers take it soon. */
void send_queue_close(struct send_queue *queue);
