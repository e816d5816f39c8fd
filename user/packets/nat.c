#include "packets/nat.h"

#include <linux/netfilter/nfnetlink.h>
#include <linux/netfilter/nfnetlink_conntrack.h>
#include <linux/netlink.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/socket.h>

struct message {
	struct nlmsghdr header;
	struct nfgenmsg netfilter;
	char attributes[2048];
};

static struct nlattr *add(struct message *message, int type, const void *value, size_t size)
{
	struct nlattr *attribute = (struct nlattr *)((char *)message + message->header.nlmsg_len);

	*attribute = (struct nlattr){ NLA_HDRLEN + size, type };
	memcpy(attribute + 1, value, size);
	message->header.nlmsg_len += NLA_ALIGN(attribute->nla_len);
	return attribute;
}

static struct nlattr *begin_nest(struct message *message, int type)
{
	return add(message, type | NLA_F_NESTED, "", 0);
}

static void end_nest(const struct message *message, struct nlattr *nest)
{
	nest->nla_len = (const char *)message + message->header.nlmsg_len - (char *)nest;
}

/* The kernel finds an entry by either of its two directions. */
static void ask_for_outgoing(const struct sf_flow *flow, struct message *out)
{
	const struct sf_sockaddr *from = &flow->socket.ends[SF_END_LOCAL],
				 *to = &flow->socket.ends[SF_END_PEER];
	uint8_t protocol = flow->protocol;

	out->header =
		(struct nlmsghdr){ .nlmsg_len = offsetof(struct message, attributes),
				   .nlmsg_type = NFNL_SUBSYS_CTNETLINK << 8 | IPCTNL_MSG_CT_GET,
				   .nlmsg_flags = NLM_F_REQUEST };
	out->netfilter = (struct nfgenmsg){ .nfgen_family = from->family };

	struct nlattr *tuple = begin_nest(out, CTA_TUPLE_ORIG);
	struct nlattr *part = begin_nest(out, CTA_TUPLE_IP);

	if (from->family == AF_INET) {
		add(out, CTA_IP_V4_SRC, &from->ipv4, sizeof(from->ipv4));
		add(out, CTA_IP_V4_DST, &to->ipv4, sizeof(to->ipv4));
	} else {
		add(out, CTA_IP_V6_SRC, from->ipv6, sizeof(from->ipv6));
		add(out, CTA_IP_V6_DST, to->ipv6, sizeof(to->ipv6));
	}
	end_nest(out, part);
	part = begin_nest(out, CTA_TUPLE_PROTO);
	add(out, CTA_PROTO_NUM, &protocol, sizeof(protocol));
	add(out, CTA_PROTO_SRC_PORT, &from->port, sizeof(from->port));
	add(out, CTA_PROTO_DST_PORT, &to->port, sizeof(to->port));
	end_nest(out, part);
	end_nest(out, tuple);
}

struct span {
	const char *bytes;
	size_t length;
};

/* The value of an attribute; empty if there is none. */
static struct span find(struct span list, int type)
{
	for (size_t at = 0; at + NLA_HDRLEN <= list.length;) {
		const struct nlattr *attribute = (const struct nlattr *)(list.bytes + at);

		if (attribute->nla_len < NLA_HDRLEN || attribute->nla_len > list.length - at)
			break;
		if ((attribute->nla_type & NLA_TYPE_MASK) == type)
			return (struct span){ list.bytes + at + NLA_HDRLEN,
					      attribute->nla_len - NLA_HDRLEN };
		at += NLA_ALIGN(attribute->nla_len);
	}
	return (struct span){ "", 0 };
}

static void read_value(struct span list, int type, void *out, size_t size)
{
	struct span value = find(list, type);

	if (value.length == size)
		memcpy(out, value.bytes, size);
}

static void read_tuple(struct span tuple, struct sf_sockaddr *from, struct sf_sockaddr *to)
{
	struct span addresses = find(tuple, CTA_TUPLE_IP), ports = find(tuple, CTA_TUPLE_PROTO);

	read_value(addresses, CTA_IP_V4_SRC, &from->ipv4, sizeof(from->ipv4));
	read_value(addresses, CTA_IP_V4_DST, &to->ipv4, sizeof(to->ipv4));
	read_value(addresses, CTA_IP_V6_SRC, from->ipv6, sizeof(from->ipv6));
	read_value(addresses, CTA_IP_V6_DST, to->ipv6, sizeof(to->ipv6));
	read_value(ports, CTA_PROTO_SRC_PORT, &from->port, sizeof(from->port));
	read_value(ports, CTA_PROTO_DST_PORT, &to->port, sizeof(to->port));
}

struct sf_socket nat_outer_ends(int conntrack, const struct sf_flow *flow)
{
	const ssize_t start = offsetof(struct message, attributes);
	struct sf_socket first = flow->socket, outer = flow->socket;
	struct message message = { 0 };

	if (conntrack < 0)
		return outer;
	ask_for_outgoing(flow, &message);
	/* The kernel answers before the send returns. */
	ssize_t length = send(conntrack, &message, message.header.nlmsg_len, 0) < 0
				 ? -1
				 : recv(conntrack, &message, sizeof(message), 0);

	if (length < start || message.header.nlmsg_type == NLMSG_ERROR)
		return outer;
	struct span entry = { message.attributes, length - start };

	read_tuple(find(entry, CTA_TUPLE_ORIG), &first.ends[SF_END_LOCAL],
		   &first.ends[SF_END_PEER]);

	bool target_began = memcmp(&first, &flow->socket, sizeof(first)) == 0;

	read_tuple(find(entry, target_began ? CTA_TUPLE_REPLY : CTA_TUPLE_ORIG),
		   &outer.ends[SF_END_PEER], &outer.ends[SF_END_LOCAL]);
	return outer;
}
