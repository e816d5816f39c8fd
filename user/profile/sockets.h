/* Follows a target's sockets: what kind each is, who is at its other end, and how it is used. */
#pragma once

#include "model/event.h"
#include "profile/profile.h"

#include <sys/un.h>

/* The other end of a socket. It is zeroed if there is none, or if that has no address. */
struct socket_peer {
	unsigned port;
	char path[sizeof((struct sockaddr_un){ 0 }.sun_path) + 1]; /* as its server named it */
};

/* A zeroed one is ready. */
struct socket_log {
	struct map ports;	/* those that each process listens on or connects from */
	struct map connections; /* struct connection, by inode */
};

/* The traits of the pipe or socket of a call whose thread is stopped. */
unsigned sockets_traits(const struct socket_log *log, const struct event *call);
struct socket_peer sockets_peer(const struct event *call);
/* For each call on a socket, once it is in the profile. `first_of` is its site, if it is `first`.
 */
void sockets_take(struct socket_log *log, const struct event *call, struct profile *profile,
		  struct site *first_of);
