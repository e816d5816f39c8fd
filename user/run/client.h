/* What the steps of a run keep from one request to the next, and what one request gives. */
#pragma once

#include "base/file.h"
#include "run/captured.h"
#include "run/state.h"

/* The order is that in which a search tries them. */
enum port_kind {
	PORT_WITH_OWN_PAGES = 1,
	PORT_WITH_ANY_PAGE, /* as a port for metrics may have */
	PORT_WITHOUT_HTTP,
};

struct port_search {
	uint64_t changed; /* when the server last opened or closed a port */
	struct map kinds; /* by port */
};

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
	bool awaits_start; /* its steps are those of "ready" */
	struct port_search search;
	uint64_t found_port; /* of the last http step, if the target names none */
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

static inline void client_disconnect(struct client *client)
{
	fd_close(&client->conn_fd);
	client->recv_buf.length = 0;
}
