#include "sandbox/address.h"

#include <arpa/inet.h>

union socket_address address_of_port(uint16_t port)
{
	union socket_address address = { .v6 = { 0 } };

	address.v4.sin_family = AF_INET;
	address.v4.sin_port = htons(port);
	address.v4.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	return address;
}

uint16_t address_port(const union socket_address *address)
{
	return ntohs(address->any.sa_family == AF_INET ? address->v4.sin_port
						       : address->v6.sin6_port);
}

char *address_text(const union socket_address *address)
{
	bool is_v4 = address->any.sa_family == AF_INET;
	char host[INET6_ADDRSTRLEN] = "";

	inet_ntop(address->any.sa_family,
		  is_v4 ? (const void *)&address->v4.sin_addr : &address->v6.sin6_addr, host,
		  sizeof(host));
	return xformat(is_v4 ? "%s:%u" : "[%s]:%u", host, address_port(address));
}
