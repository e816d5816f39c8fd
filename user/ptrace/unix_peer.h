/* The server at the other end of a Unix stream socket. */
#pragma once

#include "model/event.h"

#include <sys/un.h>

/*
 * The file name without its directory, which the server and its clients may spell differently.
 * Empty if the other end has no file.
 */
struct unix_peer {
	char name[sizeof((struct sockaddr_un){ 0 }.sun_path) + 1];
};

/* `copy` is a copy of the socket. `call` is the call on it, or NULL. */
struct unix_peer unix_peer_of(int copy, const struct event *call);
