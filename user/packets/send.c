#include "packets/send.h"

#include "packets/nat.h"

#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <netinet/tcp.h>
#include <netinet/udp.h>
#include <sys/param.h>

struct outgoing {
	const struct sf_flow *flow;
	enum sf_end receiver;
	struct sf_socket ends; /* to write into the headers */
	uint8_t traffic_class;
	union {
		struct tcphdr tcp;
		struct udphdr udp;
	} header; /* without its ports and checksum */
	struct iovec rest;
};

static const struct sf_sockaddr *source_of(const struct outgoing *packet)
{
	return &packet->ends.ends[packet->receiver == SF_END_PEER ? SF_END_LOCAL : SF_END_PEER];
}

static uint64_t sum_words(const void *bytes, size_t length)
{
	const uint8_t *at = bytes;
	uint64_t sum = length % 2 ? at[length - 1] << 8 : 0;

	for (size_t i = 0; i + 1 < length; i += 2)
		sum += at[i] << 8 | at[i + 1];
	return sum;
}

/* An address leaves the field of the other family zero. */
static uint64_t sum_address(const struct sf_sockaddr *address)
{
	return sum_words(&address->ipv4, sizeof(address->ipv4)) +
	       sum_words(address->ipv6, sizeof(address->ipv6));
}

/* Returns the size of the header. The old checksum is of no use: senders leave it to the device. */
static size_t finish_header(struct outgoing *packet)
{
	const struct sf_sockaddr *from = source_of(packet),
				 *to = &packet->ends.ends[packet->receiver];
	bool is_tcp = packet->flow->protocol == IPPROTO_TCP;
	size_t size = is_tcp ? sizeof(struct tcphdr) : sizeof(struct udphdr);
	uint16_t *checksum = is_tcp ? &packet->header.tcp.check : &packet->header.udp.check;

	packet->header.udp.source = from->port;
	packet->header.udp.dest = to->port;
	*checksum = 0;

	uint64_t sum = sum_address(from) + sum_address(to) + packet->flow->protocol + size +
		       packet->rest.iov_len + sum_words(&packet->header, size) +
		       sum_words(packet->rest.iov_base, packet->rest.iov_len);

	while (sum >> 16)
		sum = (sum & 0xffff) + (sum >> 16);
	/* In UDP, zero means that there is no checksum. */
	*checksum = sum == 0xffff && !is_tcp ? 0xffff : htons(~sum);
	return size;
}

static bool send_parts(int raw, struct iovec route, struct iovec ip, struct outgoing *packet,
		       size_t header_size)
{
	struct iovec parts[] = { ip, { &packet->header, header_size }, packet->rest };
	const struct msghdr message = { .msg_name = route.iov_base,
					.msg_namelen = route.iov_len,
					.msg_iov = parts,
					.msg_iovlen = COUNT_OF(parts) };

	return sendmsg(raw, &message, 0) >= 0;
}

static bool transmit(const struct network *network, struct outgoing *packet)
{
	const struct sf_sockaddr *from = source_of(packet),
				 *to = &packet->ends.ends[packet->receiver],
				 *next_hop = &packet->flow->socket.ends[packet->receiver];
	size_t header_size = finish_header(packet);

	if (to->family == AF_INET) {
		struct sockaddr_in route = { AF_INET, .sin_addr.s_addr = next_hop->ipv4 };
		/* The kernel fills in the length and the checksum. */
		struct iphdr ip = { .version = IPVERSION,
				    .ihl = sizeof(ip) / 4,
				    .tos = packet->traffic_class,
				    .ttl = MAXTTL,
				    .protocol = packet->flow->protocol,
				    .saddr = from->ipv4,
				    .daddr = to->ipv4 };

		return send_parts(network->raw_ipv4, (struct iovec){ &route, sizeof(route) },
				  (struct iovec){ &ip, sizeof(ip) }, packet, header_size);
	}
	struct sockaddr_in6 route = { AF_INET6, .sin6_scope_id = packet->flow->interface };
	struct ip6_hdr ip = { 0 };

	ip.ip6_flow = htonl(6 << 28 | packet->traffic_class << 20);
	ip.ip6_plen = htons(header_size + packet->rest.iov_len);
	ip.ip6_nxt = packet->flow->protocol;
	ip.ip6_hlim = MAXTTL;
	memcpy(&ip.ip6_src, from->ipv6, sizeof(ip.ip6_src));
	memcpy(&ip.ip6_dst, to->ipv6, sizeof(ip.ip6_dst));
	memcpy(&route.sin6_addr, next_hop->ipv6, sizeof(route.sin6_addr));
	return send_parts(network->raw_ipv6, (struct iovec){ &route, sizeof(route) },
			  (struct iovec){ &ip, sizeof(ip) }, packet, header_size);
}

/* A reset never starts a flow, so it gets past NAT unchanged with the addresses of the socket. */
static struct outgoing reset_for(const struct sf_flow *flow, enum sf_end receiver)
{
	return (struct outgoing){ flow, receiver, flow->socket,
				  .header.tcp = { .doff = sizeof(struct tcphdr) / 4, .rst = 1 } };
}

bool send_probe(const struct network *network, const struct sf_flow *flow)
{
	struct outgoing probe = reset_for(flow, SF_END_LOCAL);

	return transmit(network, &probe);
}

bool send_reset(const struct network *network, const struct sf_packet *report)
{
	struct outgoing inward = reset_for(&report->flow, SF_END_LOCAL);
	struct outgoing outward = reset_for(&report->flow, SF_END_PEER);

	inward.header.tcp.ack = outward.header.tcp.ack = 1;
	inward.header.tcp.seq = outward.header.tcp.ack_seq = htonl(report->receive_next);
	inward.header.tcp.ack_seq = outward.header.tcp.seq = htonl(report->send_next);
	/* Either way the entry in the table of connections ends, as it would with a real peer. */
	if (report->connecting)
		inward.ends = nat_outer_ends(network->conntrack, &report->flow);
	else
		transmit(network, &outward);
	return transmit(network, &inward);
}

bool send_held(const struct network *network, struct sf_packet *packet)
{
	struct outgoing copy = { &packet->flow, SF_END_LOCAL,
				 nat_outer_ends(network->conntrack, &packet->flow),
				 .traffic_class = packet->traffic_class };
	bool is_tcp = packet->flow.protocol == IPPROTO_TCP, sent = true;
	size_t at = is_tcp ? sizeof(struct tcphdr) : sizeof(struct udphdr);
	char *segment = (char *)(packet + 1);

	memcpy(&copy.header, segment, at);
	do {
		size_t size = MIN(packet->length - at, packet->datagram_size ?: packet->length);

		copy.rest = (struct iovec){ segment + at, size };
		if (!is_tcp)
			copy.header.udp.len = htons(sizeof(struct udphdr) + size);
		sent &= transmit(network, &copy);
		at += size;
	} while (at < packet->length);
	return sent;
}
