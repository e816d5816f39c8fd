/* What a run has seen of an HTTP server: its ports, and the replies to compare with golden ones. */
#pragma once

#include "base/codec.h"

struct port_route {
	uint64_t request; /* a hash of its method and path */
	uint64_t port;
};

/* Which port answers which request, for a target that names no port. */
struct port_map {
	VEC(uint64_t) listening; /* in the order of processes and descriptors */
	VEC(struct port_route) routes;
	uint64_t usual; /* for any other request; 0 if no port answers HTTP */
	bool gave_up;	/* the server was still running when the time for the search was up */
};

/* The reply to a step with "golden". */
struct kept_reply {
	uint64_t occasion; /* the same in all runs, for this repetition of this step */
	uint64_t request;  /* a hash of all that the step sends */
	char *label;
	uint64_t status;
	bool is_write;
	bool after_faults, after_restart;
	bool after_failure; /* of any request, since a fault has fired */
	bool after_failed_write;
};

struct kept_replies {
	VEC(struct kept_reply) list;
};

extern const struct codec port_map_codec, kept_replies_codec;
