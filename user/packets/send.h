/* Sends packets in a peer's name, through raw sockets. Each function returns false on failure. */
#pragma once

#include "packets/network.h"

#include "packets_abi.h"

/* Makes the cgroup program report a connection that has no traffic. It never gets further. */
bool send_probe(const struct network *network, const struct sf_flow *flow);
/* Resets a reported connection at both of its ends. */
bool send_reset(const struct network *network, const struct sf_packet *report);
/* Delivers a packet that was held. Its segment follows it. */
bool send_held(const struct network *network, struct sf_packet *packet);
