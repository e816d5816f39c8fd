/* Does to a tracee's socket, through a copy of its descriptor, what a failing peer would. */
#pragma once

#include "model/event.h"

enum socket_state {
	SOCKET_OTHER,
	SOCKET_TCP_IDLE, /* not connected, or no longer */
	SOCKET_TCP_CONNECTING,
	SOCKET_TCP_CONNECTED,
	SOCKET_UDP,
	SOCKET_UNIX_STREAM,
};

/* A listening socket is SOCKET_OTHER. */
enum socket_state socket_state(int copy);
/* 0 on failure. */
uint64_t socket_inode(int copy);
/* A copy of the socket that the stopped call works on; or -1. */
int socket_of_call(const struct event *call);

/* Ends a connection for both ends. The next call on a TCP socket gets ECONNRESET. */
void socket_reset(int copy);
/* The result of a TCP connect that is refused. A non-blocking socket learns of it later. */
int64_t socket_refuse(int copy);
/* Makes closing it send a reset, or no longer. Returns false if the program has chosen itself. */
bool socket_reset_on_close(int copy, bool reset);
/* Drops all that arrives, or no longer. Returns false if the program has a filter of its own. */
bool socket_drop_input(int copy, bool drop);

/* The option `reset` of a rule, at the entry of its call. It completes `call->action`. */
void reset_call(struct event *call);
/* At the return of a read: gives one that socket_reset woke the result of a real reset. */
void reset_blocked_read(struct event *call);
