/* The network namespaces of a target, and the sockets through which sysfault acts in them. */
#pragma once

#include "base/map.h"
#include "cgroup/attach_target.h"

struct network {
	int raw_ipv4, raw_ipv6; /* the second is -1 on a kernel without IPv6 */
	int conntrack;		/* -1 on a kernel that tracks no connections */
};

/* The inode of the process's network namespace; 0 if the process is gone. */
uint32_t network_of_process(pid_t pid);
/* Makes a socket in the network namespace of the process. Returns -1 and sets errno on failure. */
int network_socket(pid_t pid, int family, int type, int protocol);

/* Fails if sysfault could not send packets to the sockets of that process. */
int network_open(pid_t pid, struct network **out, struct error *err);
void network_close(struct network *network);
DEFINE_AUTO(struct network *, network_close)

struct networks {
	const struct attach_target *target;
	struct map opened; /* by inode */
};

/*
 * Opens those that the target is in now, or sysfault's own if it has no process yet. A socket may
 * outlive its process, and the namespace could no longer be found then.
 */
void networks_open_current(struct networks *networks);
/* NULL if it cannot be opened, or if no process of the target has been seen in it. */
const struct network *networks_get(struct networks *networks, uint32_t inode);
