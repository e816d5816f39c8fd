/* What a sampled call does with a socket. */
#pragma once

#include <linux/types.h>
#include <stdbool.h>

/* The order matters: a thread can sleep on one socket in the calls from SF_ROLE_RESTART on. */
enum sf_role {
	SF_ROLE_NONE,
	SF_ROLE_WAIT_FOR_ANY, /* of several descriptors, as an event loop does */
	SF_ROLE_ACCEPT,
	SF_ROLE_RESTART, /* of a poll that a signal or a tracer interrupted */
	/* These use one descriptor. */
	SF_ROLE_CONNECT,
	SF_ROLE_SEND,
	SF_ROLE_RECEIVE,
	SF_ROLE_POLL,
	SF_ROLE_SELECT,	     /* events have SF_ROLE_POLL instead */
	SF_ROLE_ERROR_QUERY, /* SO_ERROR. An event has that error as its result */
	SF_ROLE_CLOSE,
};

struct sf_socket_call {
	__u64 socket; /* its inode; 0 unless a rule concerns it */
	__u64 rules;  /* a bit for each sampled rule whose filters it passes */
	__u64 site;   /* equal for equal call stacks, and seldom for others; or 0 */
	__s32 fd;
	__u8 role, is_stream, may_block;
	__u8 for_input;	  /* of a poll */
	__u8 is_accepted; /* so the peer is a client */
	__u8 unused[7];
};

/* EPIPE, ECONNRESET or ECONNREFUSED: what calls return once the peer is down. */
static inline __attribute__((always_inline)) bool sf_is_peer_error(__s64 result)
{
	return result == -32 || result == -104 || result == -111;
}
