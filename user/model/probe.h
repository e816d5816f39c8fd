/*
 * A probe of an experiment, and the messages between sysfault and the program sysfault-probe, which
 * makes the attempts.
 */
#pragma once

#include "base/codec.h"

#define PROBE_PROGRAM "sysfault-probe"
#define PROBE_SOCKET_FD 0 /* carries the requests and the replies */
#define PROBE_LIST_FD 1	  /* a file with the probes, in probe_list_codec */

enum probe_kind {
	PROBE_HTTP,
	PROBE_TCP,
	PROBE_RUN,
};

struct probe {
	enum probe_kind kind;
	char *address; /* a URL, or HOST:PORT */
	char *method;
	struct strings headers; /* "Name: value" */
	VEC(int) statuses;	/* none for any from 200 to 399 */
	char *send;		/* an HTTP body, or the bytes for a connection; may be NULL */
	char *ca_file;		/* instead of the system's certificates; may be NULL */
	bool insecure;		/* accept any certificate */
	struct strings argv;
	char *expect; /* a pattern that occurs in the reply or the output; may be NULL */
	uint64_t within_ns;
};

struct probe_list {
	VEC(struct probe) probes;
};

extern const struct codec probe_codec, probe_list_codec;

struct probe_request {
	size_t probe;
	int phase;
};

struct probe_reply {
	struct probe_request request;
	uint64_t start_ns, end_ns;
	char error[200]; /* empty after a success */
};

/* Without the user and password of a URL. */
char *probe_describe(const struct probe *probe);
