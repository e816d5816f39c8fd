/* Finds the TCP ports on which the target's own processes listen. */
#pragma once

#include "run/state.h"
#include "sandbox/address.h"

/* One address for each port, by process and descriptor. The loopback stands for a wildcard. */
struct server_ports {
	VEC(union socket_address) list;
};

/* Replaces the contents of `ports`. */
void server_ports_scan(struct run *run, struct server_ports *ports);
void server_ports_free(struct server_ports *ports);
const union socket_address *server_ports_find(const struct server_ports *ports, uint64_t port);
/*
 * What stands now for a port of the run that made `map`: the same port, or else the one in its
 * place, since a server may take other ports in each run. NULL if there is none yet.
 */
const union socket_address *server_ports_match(const struct server_ports *ports,
					       const struct port_map *map, uint64_t port);
