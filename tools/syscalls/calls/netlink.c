// SPDX-License-Identifier: GPL-2.0-only
/* Netlink's messages: all headers, and the bodies that tell of links, addresses and routes. */
#include <linux/rtnetlink.h>
#include <netinet/in.h>
#include <sys/param.h>

#include "syscalls/shapes.h"

struct attribute {
	uint16_t type;
	const struct ktrace_shape *shape; /* NULL ends a list */
};

/* What the messages of one kind have after their header. */
struct body {
	uint16_t new_type; /* which those to delete, get and set follow */
	const struct ktrace_shape *fixed;
	const struct ktrace_names *names;
	const struct attribute *attributes;
};

/* clang-format off */
/* These three stand for values whose size is the attribute's. */
static const struct ktrace_shape text, hardware_address, network_address;

#define FAMILY		ENUM_OF(1, family)
#define BYTE		UNSIGNED(1)
#define SCOPE		ENUM_OF(1, route_scope)
#define ATTRIBUTES(...)	(const struct attribute[]){ __VA_ARGS__, {} }
#define COUNTERS(n)	M(rx_packets, n), M(tx_packets, n), M(rx_bytes, n), M(tx_bytes, n), \
	M(rx_errors, n), M(tx_errors, n), M(rx_dropped, n), M(tx_dropped, n), M(multicast, n), \
	M(collisions, n), M(rx_length_errors, n), M(rx_over_errors, n), M(rx_crc_errors, n), \
	M(rx_frame_errors, n), M(rx_fifo_errors, n), M(rx_missed_errors, n), \
	M(tx_aborted_errors, n), M(tx_carrier_errors, n), M(tx_fifo_errors, n), \
	M(tx_heartbeat_errors, n), M(tx_window_errors, n), M(rx_compressed, n), \
	M(tx_compressed, n), M(rx_nohandler, n)

static const struct body bodies[] = {
	{ RTM_NEWLINK, STRUCT(M(ifi_family, FAMILY), M(ifi_type, ENUM_OF(2, hardware)),
			      M(ifi_index, INTERFACE), M(ifi_flags, FLAGS(interface)),
			      M(ifi_change, HEX_OF(4))),
	  NAMES(link_attribute), ATTRIBUTES(
		{ IFLA_ADDRESS, &hardware_address }, { IFLA_BROADCAST, &hardware_address },
		{ IFLA_PERM_ADDRESS, &hardware_address }, { IFLA_IFNAME, &text },
		{ IFLA_QDISC, &text }, { IFLA_IFALIAS, &text }, { IFLA_PARENT_DEV_NAME, &text },
		{ IFLA_PARENT_DEV_BUS_NAME, &text }, { IFLA_MTU, UINT }, { IFLA_MIN_MTU, UINT },
		{ IFLA_MAX_MTU, UINT }, { IFLA_LINK, UINT }, { IFLA_MASTER, UINT },
		{ IFLA_TXQLEN, UINT }, { IFLA_GROUP, UINT }, { IFLA_PROMISCUITY, UINT },
		{ IFLA_ALLMULTI, UINT }, { IFLA_NUM_TX_QUEUES, UINT }, { IFLA_NUM_RX_QUEUES, UINT },
		{ IFLA_GSO_MAX_SEGS, UINT }, { IFLA_GSO_MAX_SIZE, UINT }, { IFLA_GRO_MAX_SIZE, UINT },
		{ IFLA_TSO_MAX_SIZE, UINT }, { IFLA_TSO_MAX_SEGS, UINT }, { IFLA_NUM_VF, UINT },
		{ IFLA_CARRIER_CHANGES, UINT }, { IFLA_CARRIER_UP_COUNT, UINT },
		{ IFLA_CARRIER_DOWN_COUNT, UINT }, { IFLA_LINK_NETNSID, INT },
		{ IFLA_OPERSTATE, BYTE }, { IFLA_LINKMODE, BYTE }, { IFLA_CARRIER, BYTE },
		{ IFLA_PROTO_DOWN, BYTE }, { IFLA_EXT_MASK, FLAGS(link_filter) },
		{ IFLA_MAP, STRUCT(M(mem_start, HEX_OF(8)), M(mem_end, HEX_OF(8)),
				   M(base_addr, HEX_OF(8)), M(irq, UNSIGNED(2)), M(dma, BYTE),
				   M(port, BYTE)) },
		{ IFLA_STATS, STRUCT(COUNTERS(UINT)) },
		{ IFLA_STATS64, STRUCT(COUNTERS(U64), M(rx_otherhost_dropped, U64)) }) },
	{ RTM_NEWADDR, STRUCT(M(ifa_family, FAMILY), M(ifa_prefixlen, BYTE),
			      M(ifa_flags, FLAGS_OF(1, address_flag)), M(ifa_scope, SCOPE),
			      M(ifa_index, INTERFACE)),
	  NAMES(address_attribute), ATTRIBUTES(
		{ IFA_ADDRESS, &network_address }, { IFA_LOCAL, &network_address },
		{ IFA_BROADCAST, &network_address }, { IFA_ANYCAST, &network_address },
		{ IFA_LABEL, &text }, { IFA_FLAGS, FLAGS(address_flag) }, { IFA_RT_PRIORITY, UINT },
		{ IFA_CACHEINFO, STRUCT(M(ifa_prefered, UINT), M(ifa_valid, UINT), M(cstamp, UINT),
					M(tstamp, UINT)) }) },
	{ RTM_NEWROUTE, STRUCT(M(rtm_family, FAMILY), M(rtm_dst_len, BYTE), M(rtm_src_len, BYTE),
			       M(rtm_tos, HEX_OF(1)), M(rtm_table, ENUM_OF(1, route_table)),
			       M(rtm_protocol, ENUM_OF(1, route_protocol)), M(rtm_scope, SCOPE),
			       M(rtm_type, ENUM_OF(1, route_kind)), M(rtm_flags, FLAGS(route_flag))),
	  NAMES(route_attribute), ATTRIBUTES(
		{ RTA_DST, &network_address }, { RTA_SRC, &network_address },
		{ RTA_GATEWAY, &network_address }, { RTA_PREFSRC, &network_address },
		{ RTA_IIF, INTERFACE }, { RTA_OIF, INTERFACE }, { RTA_PRIORITY, UINT },
		{ RTA_MARK, UINT }, { RTA_UID, UINT }, { RTA_PREF, BYTE },
		{ RTA_TABLE, ENUM(route_table) },
		{ RTA_CACHEINFO, STRUCT(M(rta_clntref, UINT), M(rta_lastuse, UINT),
					M(rta_expires, UINT), M(rta_error, UINT), M(rta_used, UINT),
					M(rta_id, HEX_OF(4)), M(rta_ts, UINT), M(rta_tsage, UINT)) }) },
	{ RTM_NEWNEIGH, STRUCT(M(ndm_family, FAMILY), M(ndm_ifindex, INTERFACE),
			       M(ndm_state, FLAGS_OF(2, neighbour_state)),
			       M(ndm_flags, FLAGS_OF(1, neighbour_flag)),
			       M(ndm_type, ENUM_OF(1, route_kind))),
	  NAMES(neighbour_attribute), ATTRIBUTES(
		{ NDA_DST, &network_address }, { NDA_LLADDR, &hardware_address }, { NDA_PROBES, UINT },
		{ NDA_CACHEINFO, STRUCT(M(ndm_confirmed, UINT), M(ndm_used, UINT),
					M(ndm_updated, UINT), M(ndm_refcnt, UINT)) }) },
};
/* clang-format on */

/* What a list of messages or attributes is part of. */
struct context {
	int protocol;
	bool is_quoted; /* in an error */
	const struct body *body;
};

typedef void put_item_t(struct ktrace_view *view, const struct context *context, const char *bytes,
			size_t size);

/* Each item starts with its length, in @length_bytes. A single one needs no brackets. */
static void put_items(struct ktrace_view *view, const struct context *context, const char *bytes,
		      size_t size, unsigned int length_bytes, size_t header, put_item_t *put_item)
{
	size_t length = size < header ? 0 : NLMSG_ALIGN(ktrace_load(bytes, length_bytes, false));
	bool is_list = length >= header && length < size;

	if (is_list)
		put(view, "[");
	for (size_t at = 0, count = 0; at < size && (!count || length >= header); at += length) {
		if (at)
			put(view, ", ");
		if (ktrace_has_enough(view, count++)) {
			put(view, "...");
			break;
		}
		if (size - at < header) {
			ktrace_put_limited(view, bytes + at, size - at, KTRACE_HEX_ALWAYS);
			break;
		}
		length = ktrace_load(bytes + at, length_bytes, false);
		put_item(view, context, bytes + at, MIN(MAX(length, header), size - at));
		length = NLMSG_ALIGN(length);
	}
	if (is_list)
		put(view, "]");
}

static void put_attribute_value(struct ktrace_view *view, const struct ktrace_shape *shape,
				const char *bytes, size_t size)
{
	if (shape == &text)
		ktrace_put_limited(view, bytes, size - !bytes[size - 1], 0);
	else if (shape == &hardware_address)
		ktrace_put_hardware_address(view, bytes, size);
	else if (shape == &network_address && size == sizeof(struct in_addr))
		ktrace_put_object(view, INET_ADDRESS, bytes);
	else if (shape == &network_address && size == sizeof(struct in6_addr))
		ktrace_put_inet6_address(view, bytes, NULL);
	else if (shape && shape != &network_address &&
		 size >= ktrace_shape_size(shape, view->model))
		ktrace_put_object(view, shape, bytes);
	else
		ktrace_put_limited(view, bytes, size, KTRACE_HEX_ALWAYS);
}

static void put_attribute(struct ktrace_view *view, const struct context *context,
			  const char *bytes, size_t size)
{
	const struct attribute *known = context->body->attributes;
	bool has_value = size > NLA_HDRLEN;
	struct nlattr header;

	memcpy(&header, bytes, sizeof(header));
	putf(view, "%s{nla_len=%u, nla_type=%s", has_value ? "[" : "", header.nla_len,
	     header.nla_type & NLA_F_NESTED ? "NLA_F_NESTED|" : "");
	ktrace_put_enum(view, context->body->names, header.nla_type & ~NLA_F_NESTED);
	put(view, "}");
	if (!has_value)
		return;
	while (known->shape && known->type != header.nla_type)
		known++;
	put(view, ", ");
	put_attribute_value(view, known->shape, bytes + NLA_HDRLEN, size - NLA_HDRLEN);
	put(view, "]");
}

static bool put_route_body(struct ktrace_view *view, int type, const char *bytes, size_t size)
{
	for (const struct body *body = bodies; body < bodies + ARRAY_SIZE(bodies); body++) {
		size_t fixed = ktrace_shape_size(body->fixed, view->model);

		if (type / 4 != body->new_type / 4)
			continue;
		if (size >= fixed) {
			ktrace_put_object(view, body->fixed, bytes);
		} else {
			/* The C library asks with the family alone. */
			putf(view, "{%s=", body->fixed->members->name);
			ktrace_put_object(view, body->fixed->members->shape, bytes);
			put(view, ", ...}");
		}
		if (size > fixed) {
			put(view, ", ");
			put_items(view, &(struct context){ .body = body }, bytes + fixed,
				  size - fixed, sizeof(uint16_t), NLA_HDRLEN, put_attribute);
		}
		return true;
	}
	return false;
}

static put_item_t put_message;

static void put_body(struct ktrace_view *view, const struct context *context, int type,
		     const char *bytes, size_t size)
{
	int error = size >= sizeof(error) ? (int)ktrace_load(bytes, sizeof(error), true) : 0;

	if (type == NLMSG_DONE && size == sizeof(error)) {
		ktrace_text_signed(view->text, error);
	} else if (type == NLMSG_ERROR && size >= sizeof(struct nlmsgerr) && !context->is_quoted) {
		size_t quoted = ktrace_load(bytes + sizeof(error), sizeof(uint32_t), false);

		if (error < 0 && error != INT32_MIN && ktrace_errno_name(-error))
			putf(view, "{error=-%s, msg=", ktrace_errno_name(-error));
		else
			putf(view, "{error=%d, msg=", error);
		put_message(view, &(struct context){ context->protocol, true },
			    bytes + sizeof(error), MIN(quoted, size - sizeof(error)));
		put(view, "}");
	} else if (context->protocol != NETLINK_ROUTE || !put_route_body(view, type, bytes, size)) {
		ktrace_put_limited(view, bytes, size, KTRACE_HEX_ALWAYS);
	}
}

static const struct ktrace_names *flags_of(int type, int protocol)
{
	if (type == NLMSG_ERROR)
		return NAMES(netlink_ack);
	if (protocol == NETLINK_SOCK_DIAG && type >= NLMSG_MIN_TYPE)
		return NAMES(netlink_get);
	if (protocol != NETLINK_ROUTE || type < RTM_BASE)
		return NAMES(netlink_flag);
	if (type % 4 == RTM_GETLINK % 4)
		return NAMES(netlink_get);
	return type % 4 == RTM_NEWLINK % 4 ? NAMES(netlink_new) : NAMES(netlink_flag);
}

static const struct ktrace_names *types_of(int type, int protocol)
{
	if (type < NLMSG_MIN_TYPE)
		return NAMES(netlink_type);
	if (protocol == NETLINK_SOCK_DIAG)
		return NAMES(diagnosis_type);
	return protocol == NETLINK_ROUTE ? NAMES(route_type) : NAMES(netlink_type);
}

static void put_message(struct ktrace_view *view, const struct context *context, const char *bytes,
			size_t size)
{
	bool has_body = size > NLMSG_HDRLEN;
	struct nlmsghdr header;

	memcpy(&header, bytes, sizeof(header));
	putf(view, "%s{nlmsg_len=%u, nlmsg_type=", has_body ? "[" : "", header.nlmsg_len);
	ktrace_put_enum(view, types_of(header.nlmsg_type, context->protocol), header.nlmsg_type);
	put(view, ", nlmsg_flags=");
	ktrace_put_flags(view, flags_of(header.nlmsg_type, context->protocol), header.nlmsg_flags);
	putf(view, ", nlmsg_seq=%u, nlmsg_pid=%d}", header.nlmsg_seq, header.nlmsg_pid);
	if (has_body) {
		put(view, ", ");
		put_body(view, context, header.nlmsg_type, bytes + NLMSG_HDRLEN,
			 size - NLMSG_HDRLEN);
		put(view, "]");
	}
}

void ktrace_put_netlink(struct ktrace_view *view, const char *bytes, size_t size, int protocol)
{
	put_items(view, &(struct context){ protocol }, bytes, size, sizeof(uint32_t), NLMSG_HDRLEN,
		  put_message);
}
