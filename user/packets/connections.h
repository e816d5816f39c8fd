/* Lists the sockets that the processes of a target have open. */
#pragma once

#include "base/map.h"
#include "cgroup/attach_target.h"

#include "packets_abi.h"

struct target_sockets {
	struct map inodes;   /* a set */
	struct map networks; /* for the inode of each network namespace, a pid that is in it */
};

void target_sockets_find(const struct attach_target *target, struct target_sockets *out);
void target_sockets_free(struct target_sockets *sockets);

/* An IPv4 address is in the first word. An IPv4-mapped one becomes an IPv4 address. */
struct sf_sockaddr socket_end(int family, const uint32_t address[4], uint16_t port);

/* Calls `visit` for each TCP connection of the target, also one that is still being made. */
void connections_visit(const struct attach_target *target,
		       void (*visit)(void *context, const struct sf_flow *flow), void *context);
