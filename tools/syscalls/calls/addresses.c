// SPDX-License-Identifier: GPL-2.0-only
/* Socket addresses. */
#include <arpa/inet.h>
#include <linux/if_arp.h>
#include <linux/if_packet.h>
#include <linux/netlink.h>
#include <sys/param.h>
#include <sys/un.h>

#include "syscalls/shapes.h"

union address {
	struct sockaddr_storage any;
	struct sockaddr_un local;
	struct sockaddr_in inet;
	struct sockaddr_in6 inet6;
	struct sockaddr_nl netlink;
	struct sockaddr_ll packet;
};

#define LOOPBACK_INDEX 1

/* Only the loopback's name is known away from the machine. */
static void print_interface(struct ktrace_view *view, const struct ktrace_shape *shape,
			    uint64_t value)
{
	char buffer[IFNAMSIZ];
	const char *name = value == LOOPBACK_INDEX ? "lo" : NULL;

	if (value && view->style->name_interface)
		name = view->style->name_interface(value, buffer);
	if (!name) {
		ktrace_text_unsigned(view->text, value);
	} else if (ktrace_name_begin(view, 'd', value)) {
		put(view, "if_nametoindex(");
		ktrace_put_quoted(view, name, strlen(name), 0);
		put(view, ")");
		ktrace_name_end(view);
	}
}

/* As ktrace_name_begin(), for what is in the network's byte order. */
static bool begin_converted(struct ktrace_view *view, const void *bytes, size_t size)
{
	if (view->style->naming == KTRACE_NAMING_NAMES)
		return true;
	ktrace_put_quoted(view, bytes, size, KTRACE_HEX_ALWAYS);
	if (view->style->naming == KTRACE_NAMING_BOTH)
		put(view, " /* ");
	return view->style->naming == KTRACE_NAMING_BOTH;
}

static void put_converted(struct ktrace_view *view, const void *bytes, size_t size)
{
	uint32_t value = ktrace_load(bytes, size, false);

	if (!begin_converted(view, bytes, size))
		return;
	ktrace_text_string(view->text, size == sizeof(uint16_t) ? "htons(" : "htonl(");
	ktrace_text_unsigned(view->text, size == sizeof(uint16_t) ? ntohs(value) : ntohl(value));
	put(view, ")");
	ktrace_name_end(view);
}

static void put_dotted(struct ktrace_view *view, int family, const void *bytes)
{
	char text[INET6_ADDRSTRLEN];

	inet_ntop(family, bytes, text, sizeof(text));
	ktrace_put_quoted(view, text, strlen(text), 0);
}

static void print_inet(struct ktrace_view *view, const struct ktrace_shape *shape, uint64_t value)
{
	struct in_addr address = { value };

	if (!begin_converted(view, &address, sizeof(address)))
		return;
	put(view, "inet_addr(");
	put_dotted(view, AF_INET, &address);
	put(view, ")");
	ktrace_name_end(view);
}

void ktrace_put_inet6_address(struct ktrace_view *view, const void *bytes, const char *member)
{
	bool is_named = view->style->naming == KTRACE_NAMING_NAMES;

	if (member && !is_named)
		putf(view, "%s=", member);
	if (!begin_converted(view, bytes, sizeof(struct in6_addr)))
		return;
	put(view, "inet_pton(AF_INET6, ");
	put_dotted(view, AF_INET6, bytes);
	if (member && is_named)
		putf(view, ", &%s", member);
	put(view, ")");
	ktrace_name_end(view);
}

const struct ktrace_shape ktrace_interface_shape = { print_interface, BYTES(4) };
const struct ktrace_shape ktrace_inet_shape = { print_inet, BYTES(4) };

void ktrace_put_hardware_address(struct ktrace_view *view, const void *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		putf(view, i ? ":%02x" : "%02x", ((const uint8_t *)bytes)[i]);
}

static void put_local(struct ktrace_view *view, const char *path, size_t room)
{
	put(view, ", sun_path=");
	if (*path) {
		ktrace_put_quoted(view, path, strnlen(path, room), 0);
	} else {
		put(view, "@");
		ktrace_put_quoted(view, path + 1, room - 1, 0);
	}
}

static void put_inet6(struct ktrace_view *view, const struct sockaddr_in6 *address, size_t size)
{
	bool is_local = IN6_IS_ADDR_LINKLOCAL(&address->sin6_addr) ||
			IN6_IS_ADDR_MC_LINKLOCAL(&address->sin6_addr);

	put(view, ", sin6_port=");
	put_converted(view, &address->sin6_port, sizeof(address->sin6_port));
	put(view, ", sin6_flowinfo=");
	put_converted(view, &address->sin6_flowinfo, sizeof(address->sin6_flowinfo));
	put(view, ", ");
	ktrace_put_inet6_address(view, &address->sin6_addr, "sin6_addr");
	if (size < sizeof(*address))
		return;
	put(view, ", sin6_scope_id=");
	ktrace_put_value(view, is_local ? INTERFACE : UINT, address->sin6_scope_id);
}

static void put_packet(struct ktrace_view *view, const struct sockaddr_ll *address)
{
	put(view, ", sll_protocol=htons(");
	ktrace_put_enum(view, NAMES(ethernet), ntohs(address->sll_protocol));
	put(view, "), sll_ifindex=");
	ktrace_put_value(view, INTERFACE, address->sll_ifindex);
	put(view, ", sll_hatype=");
	ktrace_put_enum(view, NAMES(hardware), address->sll_hatype);
	put(view, ", sll_pkttype=");
	ktrace_put_enum(view, NAMES(packet_type), address->sll_pkttype);
	putf(view, ", sll_halen=%u", address->sll_halen);
	if (!address->sll_halen)
		return;
	put(view, ", sll_addr=[");
	ktrace_put_elements(view, HEX_OF(1), address->sll_addr, sizeof(address->sll_addr),
			    address->sll_halen, true);
	put(view, "]");
}

static void put_address(struct ktrace_view *view, const void *bytes, size_t size)
{
	size_t rest = size - sizeof(sa_family_t);
	union address address = {};
	int family;

	memcpy(&address, bytes, size);
	family = address.any.ss_family;
	put(view, "{sa_family=");
	ktrace_put_enum(view, NAMES(family), family);
	if (family == AF_UNIX && rest) {
		put_local(view, address.local.sun_path, MIN(rest, sizeof(address.local.sun_path)));
	} else if (family == AF_INET && size >= sizeof(address.inet)) {
		put(view, ", sin_port=");
		put_converted(view, &address.inet.sin_port, sizeof(address.inet.sin_port));
		put(view, ", sin_addr=");
		ktrace_put_object(view, INET_ADDRESS, &address.inet.sin_addr);
	} else if (family == AF_INET6 && size >= offsetof(struct sockaddr_in6, sin6_scope_id)) {
		put_inet6(view, &address.inet6, size);
	} else if (family == AF_NETLINK && size >= sizeof(address.netlink)) {
		putf(view, ", nl_pid=%d, nl_groups=%#08x", address.netlink.nl_pid,
		     address.netlink.nl_groups);
	} else if (family == AF_PACKET && size >= sizeof(address.packet)) {
		put_packet(view, &address.packet);
	} else if (rest) {
		put(view, ", sa_data=");
		ktrace_put_quoted(view, bytes + sizeof(sa_family_t), rest, 0);
	}
	put(view, "}");
}

static void print_inline(struct ktrace_view *view, const struct ktrace_shape *shape,
			 const void *bytes)
{
	put_address(view, bytes, shape->size[view->model]);
}

const struct ktrace_shape ktrace_sockaddr_shape = { .print_bytes = print_inline,
						    BYTES(sizeof(struct sockaddr)) };

/* An argument that the call fills has its length behind a pointer. */
uint16_t ktrace_capture_socklen(struct ktrace_capture *capture, const struct ktrace_shape *shape,
				uint32_t most)
{
	uint16_t length = ktrace_capture_value(capture, shape->length);

	if (shape->is_late)
		length = ktrace_capture_load(capture, length, 0, sizeof(socklen_t));
	return ktrace_capture_least(capture, length, 0, most);
}

/* The kernel says how long the whole was, even if less of it fitted. */
size_t ktrace_socklen_of(struct ktrace_view *view, const struct ktrace_shape *shape)
{
	uint64_t length = view->frame[shape->length];
	const socklen_t *before, *after;

	if (!shape->is_late)
		return (socklen_t)length;
	before = ktrace_peek_before(view, length, sizeof(*before));
	after = ktrace_peek(view, length, sizeof(*after));
	return before && after ? MIN(*before, *after) : 0;
}

void ktrace_capture_sockaddr(struct ktrace_capture *capture, const struct ktrace_shape *shape,
			     unsigned int index)
{
	uint16_t length = ktrace_capture_socklen(capture, shape, sizeof(union address));

	ktrace_capture_bytes(capture, ktrace_capture_value(capture, index), length, 0, 0);
}

void ktrace_print_sockaddr(struct ktrace_view *view, const struct ktrace_shape *shape,
			   uint64_t value)
{
	size_t size = ktrace_socklen_of(view, shape);
	const void *bytes;

	size = MIN(size, sizeof(union address));
	if (size < sizeof(sa_family_t))
		ktrace_put_address(view, value);
	else if ((bytes = ktrace_peek_or_print(view, value, size)))
		put_address(view, bytes, size);
}
