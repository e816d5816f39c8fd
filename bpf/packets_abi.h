/* The types that the cgroup programs of packets.bpf.c share with user space. */
#pragma once

#include "sockets.h"

#define SF_MAX_PACKET_RULES 64 /* the bits of a mask */
#define SF_MAX_SEGMENT 65535   /* bytes, from the TCP or UDP header on */

/*
 * The priority of the packets that sysfault sends. Unlike a mark, it does not choose a route, and
 * firewalls leave it alone.
 */
#define SF_OWN_PRIORITY 0x73660000

#define SF_TCP_RST 0x04
#define SF_TCP_ACK 0x10

/* Where two rules match one packet, the action that comes first here is taken. */
enum sf_packet_action {
	SF_PACKET_RESET, /* of TCP; UDP is dropped */
	SF_PACKET_DROP,
	SF_PACKET_DELAY,
	SF_PACKET_ACTIONS
};

struct sf_packet_rule {
	struct sf_endpoint endpoints[SF_ENDS];
	__u16 index; /* in the ruleset */
	__u16 action;
};

/* One TCP connection, or the UDP datagrams between two addresses, as the target sees them. */
struct sf_flow {
	struct sf_socket socket; /* an IPv4-mapped address has the family of IPv4 */
	__u32 network;		 /* the inode of the network namespace */
	__u32 interface;	 /* which a link-local address needs; or 0 */
	__u32 protocol;
};

/* A record in the ring buffer: a connection to reset, or a packet to deliver later. */
struct sf_packet {
	__u64 time_ns;
	struct sf_flow flow;
	__u32 slot; /* the rule's place among the packet rules */

	/* For a reset. */
	__u32 receive_next, send_next;
	__u32 connecting;

	/* For a delay. The segment follows the record. */
	__u32 length;
	__u32 datagram_size; /* of each, if the segment holds several UDP datagrams; or 0 */
	__u32 traffic_class;
};
