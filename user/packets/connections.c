#include "packets/connections.h"

#include "base/file.h"
#include "base/process.h"
#include "base/process_sockets.h"
#include "packets/network.h"

#include <netinet/in.h>

#define WORD_DIGITS 8

/* The columns of /proc/net/tcp. */
enum {
	COLUMN_LOCAL = 1,
	COLUMN_PEER = 2,
	COLUMN_INODE = 9
};

static void add_sockets_of(pid_t pid, struct map *inodes)
{
	AUTO(process_sockets_free) struct process_sockets sockets = process_sockets_list(pid);

	VEC_EACH(each, &sockets.list)
		map_count_up(inodes, each->inode);
}

void target_sockets_find(const struct attach_target *target, struct target_sockets *out)
{
	AUTO(pids_free) struct pids pids = { 0 };

	attach_target_processes(target, -1, &pids);
	VEC_EACH(pid, &pids.list) {
		uint32_t network = network_of_process(*pid);

		if (network && !map_get(&out->networks, network))
			map_put(&out->networks, network, (void *)(uintptr_t)*pid);
		add_sockets_of(*pid, &out->inodes);
	}
}

void target_sockets_free(struct target_sockets *sockets)
{
	map_free(&sockets->inodes, NULL);
	map_free(&sockets->networks, NULL);
}

struct sf_sockaddr socket_end(int family, const uint32_t address[4], uint16_t port)
{
	struct sf_sockaddr end = { AF_INET, port, .ipv4 = address[family == AF_INET ? 0 : 3] };

	if (family == AF_INET || (!address[0] && !address[1] && address[2] == SF_IPV4_MAPPED))
		return end;
	end = (struct sf_sockaddr){ .family = AF_INET6, .port = port };
	memcpy(end.ipv6, address, sizeof(end.ipv6));
	return end;
}

/* "0100007F:1F90": the words of the address as they are in memory, and the port as a number. */
static struct sf_sockaddr parse_end(const char *text)
{
	size_t words = strcspn(text, ":") / WORD_DIGITS;
	uint32_t address[4] = { 0 };

	for (size_t i = 0; i < words && i < COUNT_OF(address); i++) {
		char word[WORD_DIGITS + 1] = { 0 };

		memcpy(word, text + i * WORD_DIGITS, WORD_DIGITS);
		address[i] = strtoul(word, NULL, 16);
	}
	return socket_end(words == 1 ? AF_INET : AF_INET6, address,
			  htons(strtoul(text + words * WORD_DIGITS + 1, NULL, 16)));
}

struct visit {
	const struct target_sockets *sockets;
	void (*visit)(void *context, const struct sf_flow *flow);
	void *context;
};

/* The table is read whole first, since the visitor may change it. */
static void visit_table(const struct visit *visit, const struct map_entry *network,
			const char *name)
{
	AUTO_FREE char *path = xformat("/proc/%d/net/%s", (pid_t)(uintptr_t)network->value, name);
	AUTO_FD int file = open(path, O_RDONLY | O_CLOEXEC);
	AUTO(text_free) struct text table = { 0 };
	AUTO(strings_free) struct strings lines = { 0 };

	fd_read_all(file, SIZE_MAX / 2, &table);
	strings_split(&lines, text_string(&table), "\n");
	for (size_t i = 1; i < lines.count; i++) {
		AUTO(strings_free) struct strings columns = { 0 };
		struct sf_flow flow = { .network = network->key, .protocol = IPPROTO_TCP };

		strings_split(&columns, lines.items[i], " ");
		if (columns.count <= COLUMN_INODE ||
		    !map_get(&visit->sockets->inodes,
			     strtoull(columns.items[COLUMN_INODE], NULL, 10)))
			continue;
		flow.socket.ends[SF_END_LOCAL] = parse_end(columns.items[COLUMN_LOCAL]);
		flow.socket.ends[SF_END_PEER] = parse_end(columns.items[COLUMN_PEER]);
		if (flow.socket.ends[SF_END_PEER].port)
			visit->visit(visit->context, &flow);
	}
}

void connections_visit(const struct attach_target *target,
		       void (*visit)(void *context, const struct sf_flow *flow), void *context)
{
	AUTO(target_sockets_free) struct target_sockets sockets = { 0 };
	const struct visit each = { &sockets, visit, context };

	target_sockets_find(target, &sockets);
	MAP_EACH(network, &sockets.networks) {
		visit_table(&each, network, "tcp");
		visit_table(&each, network, "tcp6");
	}
}
