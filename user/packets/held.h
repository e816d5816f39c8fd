/* The packets that wait for their delay to pass. Those of one flow keep their order. */
#pragma once

#include "base/map.h"

#include "packets_abi.h"

/* A zeroed one is empty. */
struct held_packets {
	struct map flows; /* a queue for each */
	size_t bytes;
	uint64_t next_due; /* valid while there are flows */
};

/* Copies the packet and its segment. Returns false if too much is held already. */
bool held_add(struct held_packets *held, const struct sf_packet *packet, uint64_t due);
/* Passes on the packets that are due at `now`, and all whose rule is not in the mask `holding`. */
void held_release(struct held_packets *held, uint64_t now, uint64_t holding,
		  void (*deliver)(void *context, struct sf_packet *packet), void *context);
/* NEVER if nothing is held. */
uint64_t held_next_due(const struct held_packets *held);
