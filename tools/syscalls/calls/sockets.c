// SPDX-License-Identifier: GPL-2.0-only
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "syscalls/shapes.h"

#define TYPE_MASK 0xf
#define OPTION_BYTES 256

static void print_type(struct ktrace_view *view, const struct ktrace_shape *shape, uint64_t value)
{
	ktrace_put_enum(view, NAMES(socket_type), value & TYPE_MASK);
	if (value & ~TYPE_MASK) {
		put(view, "|");
		ktrace_put_flags(view, NAMES(socket), value & ~TYPE_MASK);
	}
}

static void print_ethernet(struct ktrace_view *view, const struct ktrace_shape *shape,
			   uint64_t value)
{
	put(view, "htons(");
	ktrace_put_enum(view, NAMES(ethernet), ntohs(value));
	put(view, ")");
}

static void capture_option(struct ktrace_capture *capture, const struct ktrace_shape *shape,
			   unsigned int index)
{
	uint16_t length = ktrace_capture_socklen(capture, shape,
						 MAX(capture->style->string_limit, OPTION_BYTES));

	ktrace_capture_bytes(capture, ktrace_capture_value(capture, index), length, 0, 0);
}

static void print_error(struct ktrace_view *view, const struct ktrace_shape *shape, uint64_t value)
{
	if (value && ktrace_errno_name(value))
		ktrace_text_string(view->text, ktrace_errno_name(value));
	else
		ktrace_text_unsigned(view->text, value);
}

/* As its @target if it is long enough, else as an int if it is one, else as bytes. */
static void print_option(struct ktrace_view *view, const struct ktrace_shape *shape, uint64_t value)
{
	size_t length = ktrace_socklen_of(view, shape);
	const void *bytes = ktrace_peek_or_print(
		view, value, MIN(length, MAX(view->style->string_limit, OPTION_BYTES)));
	const struct ktrace_shape *target = shape->target;

	if (!target || length < ktrace_shape_size(target, view->model))
		target = length == sizeof(int) ? INT : NULL;
	if (bytes && target)
		ktrace_put_target(view, target, bytes);
	else if (bytes)
		ktrace_put_limited(view, bytes, length, 0);
}

static void print_group6(struct ktrace_view *view, const struct ktrace_shape *shape,
			 const void *bytes)
{
	put(view, "{");
	ktrace_put_inet6_address(view, bytes, "ipv6mr_multiaddr");
	put(view, ", ipv6mr_interface=");
	ktrace_put_object(view, INTERFACE, bytes + sizeof(struct in6_addr));
	put(view, "}");
}

/* The room for a name, and how much of it was used if that differs. */
static void print_name_length(struct ktrace_view *view, const struct ktrace_shape *shape,
			      uint64_t value)
{
	size_t offset = ktrace_model_long(view->model);
	int before = view->before ? (int)ktrace_load(view->before + offset, 4, true) : (int)value;

	if (before != (int)value)
		putf(view, "%d => ", before);
	ktrace_text_signed(view->text, value);
}

/* A receive that failed shows only the room that it had for a name. */
static void print_received(struct ktrace_view *view, const struct ktrace_shape *shape,
			   uint64_t value)
{
	size_t word = ktrace_model_long(view->model);
	const char *before = view->error ? ktrace_peek_before(view, value, word + 4) : NULL;

	if (before)
		putf(view, "{msg_namelen=%d}", (int)ktrace_load(before + word, 4, true));
	else
		ktrace_print_pointer(view, shape, value);
}

static bool has_control(const struct ktrace_view *view, uint64_t address)
{
	return view->frame[5];
}

/* Each message of a batch has its own length, where a single one has the call's result. */
static void print_batched(struct ktrace_view *view, const struct ktrace_shape *shape,
			  const void *bytes)
{
	size_t header = ktrace_shape_size(shape->members[0].shape, view->model);

	view->left = ktrace_load(bytes + header, 4, false);
	ktrace_print_struct(view, shape, bytes);
}

static bool was_transferred(const struct ktrace_view *view, uint64_t length)
{
	return !view->error && view->element < view->result;
}

/* clang-format off */
#define PAYLOAD(n, ...)	REFERENCE(ktrace_print_payload, ktrace_capture_payload, .length = n, \
				  __VA_ARGS__)
#define SOCKADDR(n, ...) REFERENCE(ktrace_print_sockaddr, ktrace_capture_sockaddr, .length = n, \
				   __VA_ARGS__)
#define MSG_FLAGS	FLAGS(message)
#define MESSAGE(...)	STRUCT_OF(M(msg_name, SOCKADDR(1)), \
	M(msg_namelen, CUSTOM(print_name_length, BYTES(4), .is_signed = true)), \
	M(msg_iov, ARRAY(STRUCT(M(iov_base, PAYLOAD(1, __VA_ARGS__)), M(iov_len, ULONG)), .length = 3)), \
	M(msg_iovlen, ULONG), \
	IF(has_control, msg_control, REFERENCE(ktrace_print_control, ktrace_capture_control, \
					       .length = 5)), \
	M(msg_controllen, ULONG), M(msg_flags, MSG_FLAGS))

static const struct ktrace_shape sent = { MESSAGE() };
static const struct ktrace_shape received = { MESSAGE(.by_result = true) };
static const struct ktrace_shape batched = { MESSAGE(.by_result = true, .in_batch = true) };

#define BATCH(header, ...) ARRAY(SHAPE(.print_bytes = print_batched, MEMBERS(M(msg_hdr, header), \
				       IF(was_transferred, msg_len, UINT))), .length = 2, LATE, \
				 __VA_ARGS__)
#define NET		KTRACE_CALL_NET
#define SENDS		(KTRACE_CALL_NET | KTRACE_CALL_WRITES)
#define RECEIVES	(KTRACE_CALL_NET | KTRACE_CALL_READS)
#define SOCKET(...)	SHAPE(.print = ktrace_print_fd, .capture = ktrace_capture_socket, BYTES(4), \
			      .is_signed = true, .written = KTRACE_ON_ANY, __VA_ARGS__)
#define TYPE		CUSTOM(print_type, BYTES(4))
#define NEW(protocol)	ARGS(ENUM(family), TYPE, protocol), NEW_FD
#define PEER(n)		SOCKADDR(n, LATE), CHANGED(INT)
#define DATA		PAYLOAD(2, LATE, .by_result = true)

#define VALUE(type, ...) REFERENCE(print_option, capture_option, .target = type, .length = 4, \
				   __VA_ARGS__)
#define SET(name, type)	ARGS(FD, ENUM(socket_level), name, VALUE(type), INT)
#define GET(name, type)	ARGS(FD, ENUM(socket_level), name, VALUE(type, LATE), CHANGED(INT))

static const struct ktrace_shape group = { STRUCT_OF(M(imr_multiaddr, INET_ADDRESS),
						     M(imr_interface, INET_ADDRESS)) };
static const struct ktrace_shape group6 = { .print_bytes = print_group6,
					    BYTES(sizeof(struct ipv6_mreq)) };

#define LINGER		STRUCT(M(l_onoff, INT), M(l_linger, INT))
#define OPTIONS(how)	how(HEX_OF(4), NULL), VARIANTS(1, \
	WHEN(SOL_SOCKET, how(ENUM(socket_option), NULL), VARIANTS(2, \
	     WHEN(SO_LINGER, how(ENUM(socket_option), LINGER)), \
	     WHEN(SO_PEERCRED, how(ENUM(socket_option), &ktrace_ucred_shape)), \
	     WHEN(SO_ERROR, how(ENUM(socket_option), CUSTOM(print_error, BYTES(4)))))), \
	WHEN(SOL_IP, how(ENUM(ip_option), NULL), VARIANTS(2, \
	     WHEN(IP_ADD_MEMBERSHIP, how(ENUM(ip_option), &group)), \
	     WHEN(IP_DROP_MEMBERSHIP, how(ENUM(ip_option), &group)))), \
	WHEN(SOL_IPV6, how(ENUM(ipv6_option), NULL), VARIANTS(2, \
	     WHEN(IPV6_ADD_MEMBERSHIP, how(ENUM(ipv6_option), &group6)), \
	     WHEN(IPV6_DROP_MEMBERSHIP, how(ENUM(ipv6_option), &group6)))), \
	WHEN(SOL_PACKET, how(ENUM(packet_option), NULL)), \
	WHEN(SOL_TCP, how(ENUM(tcp_option), NULL)), WHEN(IPPROTO_UDP, how(ENUM(udp_option), NULL)), \
	WHEN(SOL_NETLINK, how(ENUM(netlink_option), NULL)))

const struct ktrace_description ktrace_socket_calls[] = {
	CALL(socketcall, ON_FD, ARGS(INT, ADDRESS)),
	CALL(socket, NET, NEW(UINT), VARIANTS(0, WHEN(AF_INET, NEW(ENUM(ip_protocol))),
	     WHEN(AF_INET6, NEW(ENUM(ip_protocol))), WHEN(AF_NETLINK, NEW(ENUM(netlink))),
	     WHEN(AF_PACKET, NEW(CUSTOM(print_ethernet, BYTES(2)))))),
	CALL(socketpair, NET, ARGS(ENUM(family), TYPE, UINT, ARRAY(FD, .count = 2, LATE))),
	CALL(bind, NET, ARGS(FD, SOCKADDR(2), INT)),
	CALL(connect, NET, ARGS(FD, SOCKADDR(2), INT)),
	CALL(listen, NET, ARGS(FD, INT)),
	CALL(accept, NET, ARGS(FD, PEER(2)), NEW_FD),
	CALL(accept4, NET, ARGS(FD, PEER(2), FLAGS(socket)), NEW_FD),
	CALL(getsockname, NET, ARGS(FD, PEER(2))),
	CALL(getpeername, NET, ARGS(FD, PEER(2))),
	CALL(shutdown, NET, ARGS(FD, ENUM(shutdown))),
	CALL(setsockopt, NET, OPTIONS(SET)),
	CALL(getsockopt, NET, OPTIONS(GET)),
	CALL(send, SENDS, ARGS(SOCKET(), PAYLOAD(2), ULONG, MSG_FLAGS)),
	CALL(sendto, SENDS, ARGS(SOCKET(), PAYLOAD(2), ULONG, MSG_FLAGS, SOCKADDR(5), INT)),
	CALL(sendmsg, SENDS, ARGS(SOCKET(), IN(&sent), MSG_FLAGS)),
	CALL(sendmmsg, SENDS, ARGS(SOCKET(BOTH), BATCH(&sent, .written = KTRACE_ON_ANY), UINT,
				   MSG_FLAGS)),
	CALL(recv, RECEIVES, ARGS(SOCKET(BOTH), DATA, ULONG, MSG_FLAGS)),
	CALL(recvfrom, RECEIVES, ARGS(SOCKET(BOTH), DATA, ULONG, MSG_FLAGS, PEER(5))),
	CALL(recvmsg, RECEIVES, ARGS(SOCKET(BOTH), REFERENCE(print_received, ktrace_capture_pointer,
	     .target = &received, BOTH, .is_late = true, .written = KTRACE_ON_ANY), MSG_FLAGS)),
	CALL(recvmmsg, RECEIVES, ARGS(SOCKET(BOTH), BATCH(&batched, .by_result = true), UINT,
				      MSG_FLAGS, IN(TIMESPEC))),
	{}
};
/* clang-format on */
