/* Compares the ends of a socket with peer= and local=. Compiled into both engines. */
#pragma once

#include "compiler.h"

#define SF_AF_INET 2
#define SF_AF_INET6 10

/* struct sockaddr_in and struct sockaddr_in6, as far as they matter. */
struct sf_sockaddr {
	__u16 family, port;
	__u32 ipv4, ipv6[4];
};

#define SF_SOCKADDR_IPV4_SIZE 8

/* Each end is an address of one of the two families, or has the family 0. */
struct sf_socket {
	struct sf_sockaddr ends[SF_ENDS];
};

SF_INLINE bool sf_endpoint_matches(const struct sf_endpoint *wanted, const struct sf_sockaddr *end)
{
	__u32 difference = wanted->port ? wanted->port ^ end->port : 0;

	if (!wanted->given)
		return true;
	if (end->family == SF_AF_INET)
		return !(difference | wanted->address[0] | wanted->address[1] |
			 ((wanted->address[2] ^ SF_IPV4_MAPPED) & wanted->mask[2]) |
			 ((wanted->address[3] ^ end->ipv4) & wanted->mask[3]));
	for (int i = 0; i < 4; i++)
		difference |= (wanted->address[i] ^ end->ipv6[i]) & wanted->mask[i];
	return end->family == SF_AF_INET6 && !difference;
}

SF_INLINE bool sf_socket_matches(const struct sf_endpoint wanted[SF_ENDS],
				 const struct sf_socket *socket)
{
	return sf_endpoint_matches(&wanted[SF_END_PEER], &socket->ends[SF_END_PEER]) &&
	       sf_endpoint_matches(&wanted[SF_END_LOCAL], &socket->ends[SF_END_LOCAL]);
}
