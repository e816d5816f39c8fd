#include "profile/sockets.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/process.h"
#include "base/socket_option.h"

#include <netinet/in.h>
#include <sys/stat.h>

#define ANY_PROCESS 0
#define DNS_PORT 53

/* Each is 1 + the index of a site; or 0. */
struct connection {
	size_t unused_connect, first_read;
	bool was_read;
};

static int copy_descriptor(const struct event *call)
{
	return process_copy_fd(call->pid, (int)call->args[syscall_find_arg(call->call, "fd")]);
}

/* The port lies at the same place in IPv4's and IPv6's addresses. */
static unsigned port_of(int fd, bool of_peer)
{
	struct sockaddr_in6 address = { 0 };

	(of_peer ? getpeername : getsockname)(fd, (struct sockaddr *)&address,
					      &(socklen_t){ sizeof(address) });
	return ntohs(address.sin6_port);
}

static uint64_t port_key(pid_t pid, unsigned port)
{
	return hash_number(hash_number(HASH_START, pid), port);
}

/* As the two ends of a socketpair are. */
static bool is_nameless_pair(int fd)
{
	struct sockaddr_un address;
	socklen_t near = sizeof(address), far = sizeof(address);

	return getsockname(fd, (struct sockaddr *)&address, &near) == 0 &&
	       getpeername(fd, (struct sockaddr *)&address, &far) == 0 &&
	       near == sizeof(sa_family_t) && far == sizeof(sa_family_t);
}

static unsigned peer_port(const struct event *call, int fd)
{
	const char *named = call->address ? strrchr(call->address, ':') : NULL;

	return named ? strtoul(named + 1, NULL, 10) : port_of(fd, true);
}

struct socket_peer sockets_peer(const struct event *call)
{
	AUTO_FD int fd = copy_descriptor(call);
	int family = socket_option(fd, SO_DOMAIN);
	struct sockaddr_un address = { 0 };
	struct socket_peer peer = { 0 };

	if (family == AF_INET || family == AF_INET6)
		peer.port = peer_port(call, fd);
	else if (family == AF_UNIX &&
		 getpeername(fd, (struct sockaddr *)&address, &(socklen_t){ sizeof(address) }) == 0)
		memcpy(peer.path, address.sun_path, sizeof(address.sun_path));
	return peer;
}

static unsigned ip_traits(const struct socket_log *log, const struct event *call, int fd)
{
	unsigned peer = peer_port(call, fd);
	int protocol = socket_option(fd, SO_PROTOCOL);

	if (protocol != IPPROTO_TCP && protocol != IPPROTO_UDP)
		return 0;
	return (protocol == IPPROTO_TCP ? TRAIT_TCP : TRAIT_UDP) |
	       (peer == DNS_PORT ? TRAIT_DNS : 0) |
	       (map_get(&log->ports, port_key(call->pid, peer)) ? TRAIT_OWN_PEER : 0) |
	       (map_get(&log->ports, port_key(ANY_PROCESS, port_of(fd, false))) ? TRAIT_ACCEPTED
										: 0);
}

unsigned sockets_traits(const struct socket_log *log, const struct event *call)
{
	AUTO_FD int fd = copy_descriptor(call);
	int family = socket_option(fd, SO_DOMAIN);
	unsigned traits = fcntl(fd, F_GETFL) & O_NONBLOCK ? 0 : TRAIT_BLOCKING;

	if (family == AF_INET || family == AF_INET6)
		return traits | ip_traits(log, call, fd);
	if (family == AF_UNIX && socket_option(fd, SO_TYPE) == SOCK_STREAM)
		return traits | TRAIT_UNIX | (is_nameless_pair(fd) ? TRAIT_OWN_PEER : 0);
	return traits;
}

static void note_port(struct socket_log *log, const struct event *call)
{
	AUTO_FD int fd = copy_descriptor(call);
	unsigned port = socket_option(fd, SO_DOMAIN) == AF_UNIX ? 0 : port_of(fd, false);

	if (port)
		map_put(&log->ports, port_key(call->pid, port), log);
	if (port && syscall_is_among(call->call, "listen"))
		map_put(&log->ports, port_key(ANY_PROCESS, port), log);
}

static struct connection *connection_of(struct socket_log *log, const struct event *call)
{
	AUTO_FREE char *link = xformat("/proc/%d/fd/%d", call->tid, (int)call->args[0]);
	struct stat info;

	if (stat(link, &info) < 0)
		return NULL;
	if (!map_get(&log->connections, info.st_ino))
		map_put(&log->connections, info.st_ino, NEW(struct connection));
	return map_get(&log->connections, info.st_ino);
}

void sockets_take(struct socket_log *log, const struct event *call, struct profile *profile,
		  struct site *first_of)
{
	size_t number = first_of ? first_of - profile->sites.items + 1 : 0;
	bool reads = syscall_is_among(call->call, "read readv recvfrom recvmsg");

	if (syscall_is_among(call->call, "listen connect"))
		note_port(log, call);
	if (!reads && !syscall_is_among(call->call, "connect getsockopt getpeername write writev "
						    "sendto sendmsg sendmmsg sendfile splice"))
		return;
	struct connection *connection = connection_of(log, call);

	if (!connection)
		return;
	if (connection->unused_connect)
		profile->sites.items[connection->unused_connect - 1].first.traits &= ~TRAIT_UNUSED;
	connection->unused_connect = call->result == -EINPROGRESS ? number : 0;
	if (first_of && connection->unused_connect)
		first_of->first.traits |= TRAIT_UNUSED;
	if (!reads || call->result <= 0)
		return;
	if (!connection->was_read)
		connection->first_read = number;
	connection->was_read = true;
	if (connection->first_read)
		profile->sites.items[connection->first_read - 1].received += call->result;
}
