#include "run/server_ports.h"

#include "base/file.h"
#include "base/process.h"
#include "base/process_sockets.h"
#include "run/kill.h"

static bool is_listening(int fd)
{
	int listens = 0;

	return getsockopt(fd, SOL_SOCKET, SO_ACCEPTCONN, &listens, &(socklen_t){ sizeof(int) }) ==
		       0 &&
	       listens;
}

/* Returns false unless it is a listening TCP socket. */
static bool read_address(int fd, union socket_address *out)
{
	int only_v6 = 0;

	if (!is_listening(fd) || getsockname(fd, &out->any, &(socklen_t){ sizeof(*out) }) < 0)
		return false;
	if (out->any.sa_family == AF_INET) {
		if (out->v4.sin_addr.s_addr == INADDR_ANY)
			*out = address_of_port(address_port(out));
		return true;
	}
	if (out->any.sa_family != AF_INET6)
		return false;
	if (!IN6_IS_ADDR_UNSPECIFIED(&out->v6.sin6_addr))
		return true;
	getsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &only_v6, &(socklen_t){ sizeof(int) });
	if (only_v6)
		out->v6.sin6_addr = in6addr_loopback;
	else
		*out = address_of_port(address_port(out));
	return true;
}

static void add_process(pid_t pid, struct server_ports *ports)
{
	AUTO(process_sockets_free) struct process_sockets sockets = process_sockets_list(pid);

	VEC_EACH(each, &sockets.list) {
		AUTO_FD int copy = process_copy_fd(pid, each->fd);
		union socket_address address = { .v6 = { 0 } };

		if (copy >= 0 && read_address(copy, &address) &&
		    !server_ports_find(ports, address_port(&address)))
			*VEC_ADD(&ports->list) = address;
	}
}

void server_ports_scan(struct run *run, struct server_ports *ports)
{
	ports->list.count = 0;
	proc_scan(&run->scan);
	VEC_EACH(thread, &run->scan.threads)
		if (thread->pid == thread->tid && !kill_spares(run, thread->pid))
			add_process(thread->pid, ports);
}

void server_ports_free(struct server_ports *ports)
{
	VEC_FREE(&ports->list);
}

const union socket_address *server_ports_find(const struct server_ports *ports, uint64_t port)
{
	VEC_EACH(address, &ports->list)
		if (address_port(address) == port)
			return address;
	return NULL;
}

static size_t place_of(const struct port_map *map, uint64_t port)
{
	size_t place = 0;

	while (place < map->listening.count && map->listening.items[place] != port)
		place++;
	return place;
}

const union socket_address *server_ports_match(const struct server_ports *ports,
					       const struct port_map *map, uint64_t port)
{
	const union socket_address *same = server_ports_find(ports, port);
	size_t count = map->listening.count, place = place_of(map, port);

	/* With some port missing, the places would be those of others. */
	if (same || place == count || ports->list.count < count)
		return same;
	return place_of(map, address_port(&ports->list.items[place])) == count
		       ? &ports->list.items[place]
		       : NULL;
}
