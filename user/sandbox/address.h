/* The IPv4 or IPv6 address, with its port, at which a server in the sandbox is reached. */
#pragma once

#include "base/vec.h"

#include <netinet/in.h>

union socket_address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

/* On 127.0.0.1. */
union socket_address address_of_port(uint16_t port);
uint16_t address_port(const union socket_address *address);
/* As in a URL: "127.0.0.1:80" or "[::1]:80". */
char *address_text(const union socket_address *address);
