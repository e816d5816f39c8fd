/* Asks the kernel's connection tracking how NAT changes a flow. */
#pragma once

#include "packets_abi.h"

/*
 * The ends that the peer's packets have before NAT; the flow's own if NAT leaves it alone. A packet
 * that is sent again needs those, or the kernel would take it for a new flow and change its port.
 */
struct sf_socket nat_outer_ends(int conntrack, const struct sf_flow *flow);
