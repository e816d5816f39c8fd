/*
 * The cgroup programs that carry the conditions of peers. They see the packets of the target's
 * sockets, and can only let one pass or drop it. For a reset or a delay they also report it to the
 * relay (user/packets/relay.h), which sends what the peer would have sent.
 */
#include "packets_abi.h"

#include <linux/bpf.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <linux/in.h>
#include <linux/ip.h>
#include <linux/ipv6.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_endian.h>
#include <bpf/bpf_helpers.h>

#define DROP 0
#define PASS 1
#define NO_SLOT (-1)
#define MAX_EXTENSION_HEADERS 4

char LICENSE[] SEC("license") = "GPL";

struct ns_common {
	unsigned int inum;
} __attribute__((preserve_access_index));

struct net {
	struct ns_common ns;
} __attribute__((preserve_access_index));

struct sock_common {
	struct {
		struct net *net;
	} __attribute__((preserve_access_index)) skc_net;
} __attribute__((preserve_access_index));

struct tcp_start {
	__u16 source, destination;
	__u32 sequence, acknowledged;
	__u8 offset, flags;
};

const volatile __u32 rule_count = 0;

struct sf_packet_rule rules[SF_MAX_PACKET_RULES]; /* ordered by their actions */
__u64 holding;					  /* a bit for each of those that holds now */
__u64 unsent;					  /* see struct packet_losses */
struct sf_program program;			  /* only its counters are used here */

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} reports SEC(".maps");

SF_GLOBAL int rule_matches(__u32 slot, const struct sf_socket *socket)
{
	return socket &&
	       sf_socket_matches(rules[SF_BELOW(slot, SF_MAX_PACKET_RULES)].endpoints, socket);
}

SF_INLINE int find_slot(const struct sf_socket *socket)
{
	__u64 mask = holding;

	for (__u32 slot = 0; mask && slot < rule_count; slot++, mask >>= 1)
		if (mask & 1 && rule_matches(slot, socket))
			return (int)slot;
	return NO_SLOT;
}

SF_INLINE const struct sf_packet_rule *rule_of(const struct sf_packet *packet)
{
	return &rules[SF_BELOW(packet->slot, SF_MAX_PACKET_RULES)];
}

SF_INLINE void count_fault(const struct sf_packet *packet)
{
	struct sf_rule_stats *counts =
		&program.rule_stats[SF_BELOW(rule_of(packet)->index, SF_MAX_RULES)];

	__sync_fetch_and_add(&counts->matched, 1);
	__sync_fetch_and_add(&counts->fired, 1);
}

SF_INLINE void count_loss(void)
{
	__sync_fetch_and_add(&unsent, 1);
}

/* Older kernels have no helper for this. The copy turns the pointer into a plain address. */
SF_INLINE __u32 network_of(struct bpf_sock *socket)
{
	struct sock_common *common = NULL;

	bpf_probe_read_kernel(&common, sizeof(void *), &socket);
	return BPF_CORE_READ(common, skc_net.net, ns.inum);
}

/* These two return the offset of the TCP or UDP header, or 0. */
SF_INLINE __u32 read_ipv4(struct __sk_buff *skb, struct sf_packet *packet)
{
	struct sf_sockaddr *ends = packet->flow.socket.ends;
	struct iphdr header;

	if (bpf_skb_load_bytes(skb, 0, &header, sizeof(header)) < 0)
		return 0;
	ends[SF_END_PEER].family = ends[SF_END_LOCAL].family = SF_AF_INET;
	ends[SF_END_PEER].ipv4 = header.saddr;
	ends[SF_END_LOCAL].ipv4 = header.daddr;
	packet->traffic_class = header.tos;
	return header.protocol == packet->flow.protocol ? header.ihl * 4 : 0;
}

SF_INLINE __u32 read_ipv6(struct __sk_buff *skb, struct sf_packet *packet)
{
	struct sf_sockaddr *ends = packet->flow.socket.ends;
	struct ipv6hdr header;
	__u32 offset = sizeof(header);

	if (bpf_skb_load_bytes(skb, 0, &header, sizeof(header)) < 0)
		return 0;
	ends[SF_END_PEER].family = ends[SF_END_LOCAL].family = SF_AF_INET6;
	__builtin_memcpy(ends[SF_END_PEER].ipv6, &header.saddr, sizeof(header.saddr));
	__builtin_memcpy(ends[SF_END_LOCAL].ipv6, &header.daddr, sizeof(header.daddr));
	packet->traffic_class = header.priority << 4 | header.flow_lbl[0] >> 4;

	struct ipv6_opt_hdr next = { .nexthdr = header.nexthdr };

	for (int i = 0; i < MAX_EXTENSION_HEADERS && next.nexthdr != packet->flow.protocol; i++) {
		if (bpf_skb_load_bytes(skb, offset, &next, sizeof(next)) < 0)
			return 0;
		offset += (next.hdrlen + 1) * 8;
	}
	return next.nexthdr == packet->flow.protocol ? offset : 0;
}

/* An arriving packet has been through NAT, so it has the addresses that the program knows. */
SF_INLINE __u32 read_headers(struct __sk_buff *skb, struct sf_packet *packet)
{
	__u32 offset = skb->protocol == bpf_htons(ETH_P_IP) ? read_ipv4(skb, packet)
							    : read_ipv6(skb, packet);
	__u16 ports[2];

	if (!offset || bpf_skb_load_bytes(skb, offset, ports, sizeof(ports)) < 0)
		return 0;
	packet->flow.socket.ends[SF_END_PEER].port = ports[0];
	packet->flow.socket.ends[SF_END_LOCAL].port = ports[1];
	return offset;
}

/* A leaving packet has been through NAT too, so there only the socket has those addresses. */
SF_INLINE void read_socket(const struct __sk_buff *skb, const volatile struct bpf_sock *socket,
			   struct sf_sockaddr *ends)
{
	ends[SF_END_PEER].port = socket->dst_port;
	ends[SF_END_LOCAL].port = bpf_htons(socket->src_port);
	if (skb->protocol == bpf_htons(ETH_P_IP)) {
		ends[SF_END_PEER].family = ends[SF_END_LOCAL].family = SF_AF_INET;
		ends[SF_END_PEER].ipv4 = socket->dst_ip4;
		ends[SF_END_LOCAL].ipv4 = socket->src_ip4;
		/* Or clang merges both branches into loads at a variable offset, which is refused.
		 */
		barrier();
		return;
	}
	ends[SF_END_PEER].family = ends[SF_END_LOCAL].family = SF_AF_INET6;
#pragma unroll
	for (int i = 0; i < 4; i++) {
		ends[SF_END_PEER].ipv6[i] = socket->dst_ip6[i];
		ends[SF_END_LOCAL].ipv6[i] = socket->src_ip6[i];
	}
}

SF_INLINE bool is_connection(const struct bpf_sock *socket)
{
	return socket->state != BPF_TCP_LISTEN && socket->state != BPF_TCP_CLOSE;
}

SF_INLINE int ask_for_reset(struct bpf_sock *socket, struct sf_packet *packet)
{
	const struct bpf_tcp_sock *tcp = bpf_tcp_sock(socket);

	if (!tcp)
		return PASS;
	packet->flow.network = network_of(socket);
	packet->connecting = socket->state == BPF_TCP_SYN_SENT;
	packet->receive_next = tcp->rcv_nxt;
	packet->send_next = tcp->snd_nxt;
	/* While the first SYN is on its way out, the socket has not counted it yet. */
	if (packet->connecting)
		packet->send_next = tcp->snd_una + 1;
	if (bpf_ringbuf_output(&reports, packet, sizeof(*packet), 0) < 0)
		count_loss();
	return DROP;
}

/* Whether this is the relay's reset, and the socket will accept it. */
SF_INLINE bool is_own_reset(struct __sk_buff *skb, struct bpf_sock *socket, __u32 offset)
{
	const struct bpf_tcp_sock *tcp = bpf_tcp_sock(socket);
	struct tcp_start header;

	return tcp && skb->priority == SF_OWN_PRIORITY &&
	       bpf_skb_load_bytes(skb, offset, &header, sizeof(header)) == 0 &&
	       header.flags == (SF_TCP_RST | SF_TCP_ACK) &&
	       (socket->state == BPF_TCP_SYN_SENT || bpf_ntohl(header.sequence) == tcp->rcv_nxt);
}

/* The size of a reservation must be a constant. */
SF_INLINE bool report_segment(struct __sk_buff *skb, const struct sf_packet *packet, __u32 offset,
			      const __u32 room)
{
	struct sf_packet *record = bpf_ringbuf_reserve(&reports, sizeof(*record) + room, 0);
	__u64 last = packet->length - 1;

	if (!record)
		return false;
	*record = *packet;
	if (bpf_skb_load_bytes(skb, offset, record + 1, SF_BELOW(last, room) + 1) < 0) {
		bpf_ringbuf_discard(record, 0);
		return false;
	}
	bpf_ringbuf_submit(record, 0);
	return true;
}

SF_INLINE bool is_multicast(const struct sf_sockaddr *address)
{
	return address->family == SF_AF_INET ? IN_MULTICAST(bpf_ntohl(address->ipv4))
					     : bpf_ntohl(address->ipv6[0]) >> 24 == 0xff;
}

SF_INLINE int delay(struct __sk_buff *skb, struct bpf_sock *socket, struct sf_packet *packet,
		    __u32 offset)
{
	/* A packet for many receivers cannot be sent again to only one of them. */
	if (skb->priority == SF_OWN_PRIORITY || skb->pkt_type != PACKET_HOST ||
	    is_multicast(&packet->flow.socket.ends[SF_END_LOCAL]))
		return PASS;
	__u32 length = skb->len - offset;

	packet->time_ns = bpf_ktime_get_ns();
	packet->flow.network = network_of(socket);
	packet->length = length;
	if (packet->flow.protocol == IPPROTO_UDP)
		packet->datagram_size = skb->gso_size;
	if (length <= 1 << 8	       ? report_segment(skb, packet, offset, 1 << 8)
	    : length <= 1 << 11	       ? report_segment(skb, packet, offset, 1 << 11)
	    : length <= 1 << 14	       ? report_segment(skb, packet, offset, 1 << 14)
	    : length <= SF_MAX_SEGMENT ? report_segment(skb, packet, offset, 1 << 16)
				       : false)
		count_fault(packet);
	else
		count_loss();
	return DROP;
}

SF_INLINE struct bpf_sock *socket_of(const struct __sk_buff *skb)
{
	struct bpf_sock *socket = skb->sk;

	if (!holding || !socket || !(socket = bpf_sk_fullsock(socket)))
		return NULL;
	/* SOCK_STREAM or SOCK_DGRAM. A raw socket can have these protocols too. */
	return (socket->type == 1 && socket->protocol == IPPROTO_TCP) ||
			       (socket->type == 2 && socket->protocol == IPPROTO_UDP)
		       ? socket
		       : NULL;
}

SEC("cgroup_skb/ingress")
int sysfault_in(struct __sk_buff *skb)
{
	struct bpf_sock *socket = socket_of(skb);

	if (!socket)
		return PASS;
	struct sf_packet packet = { .flow = { .protocol = socket->protocol,
					      .interface = socket->bound_dev_if } };
	__u32 offset = read_headers(skb, &packet);
	int slot = offset ? find_slot(&packet.flow.socket) : NO_SLOT;

	if (slot == NO_SLOT)
		return PASS;
	packet.slot = slot;
	if (!packet.flow.interface)
		packet.flow.interface = skb->ingress_ifindex;
	if (rule_of(&packet)->action == SF_PACKET_DELAY)
		return delay(skb, socket, &packet, offset);
	if (rule_of(&packet)->action == SF_PACKET_DROP || packet.flow.protocol == IPPROTO_UDP) {
		count_fault(&packet);
		return DROP;
	}
	if (!is_connection(socket))
		return PASS;
	if (!is_own_reset(skb, socket, offset))
		return ask_for_reset(socket, &packet);
	count_fault(&packet);
	return PASS;
}

/* Only for resets: the sender of a dropped UDP datagram would get an error that no peer causes. */
SEC("cgroup_skb/egress")
int sysfault_out(struct __sk_buff *skb)
{
	struct bpf_sock *socket = socket_of(skb);

	if (!socket || socket->protocol != IPPROTO_TCP || !is_connection(socket))
		return PASS;
	struct sf_packet packet = { .flow = { .protocol = IPPROTO_TCP,
					      .interface = socket->bound_dev_if } };

	read_socket(skb, socket, packet.flow.socket.ends);

	int slot = find_slot(&packet.flow.socket);

	if (slot == NO_SLOT)
		return PASS;
	packet.slot = slot;
	return rule_of(&packet)->action == SF_PACKET_RESET ? ask_for_reset(socket, &packet) : PASS;
}
