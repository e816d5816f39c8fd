#include "engine/socket.h"

#include <netinet/in.h>
#include <stddef.h>
#include <string.h>
#include <sys/socket.h>

_Static_assert(SF_AF_INET == AF_INET && SF_AF_INET6 == AF_INET6 &&
		       offsetof(struct sf_sockaddr, ipv4) ==
			       offsetof(struct sockaddr_in, sin_addr) &&
		       offsetof(struct sf_sockaddr, ipv6) ==
			       offsetof(struct sockaddr_in6, sin6_addr),
	       "struct sf_sockaddr must be laid out as the kernel's addresses are");

bool socket_read_ends(int own_copy_of_socket, struct sf_socket *out)
{
	struct sockaddr_storage address = { 0 };
	socklen_t size = sizeof(address);

	*out = (struct sf_socket){ 0 };
	if (getsockname(own_copy_of_socket, (struct sockaddr *)&address, &size) < 0 ||
	    (address.ss_family != AF_INET && address.ss_family != AF_INET6))
		return false;
	memcpy(&out->ends[SF_END_LOCAL], &address, sizeof(struct sf_sockaddr));
	/* getpeername works only while connected. This works always, given the exact size. */
	if (getsockopt(own_copy_of_socket, SOL_SOCKET, SO_PEERNAME, &address, &size) == 0)
		memcpy(&out->ends[SF_END_PEER], &address, sizeof(struct sf_sockaddr));
	return true;
}
