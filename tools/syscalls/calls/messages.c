// SPDX-License-Identifier: GPL-2.0-only
/* What goes through a socket: plain data, netlink's messages, and control data. */
#include <arpa/inet.h>
#include <linux/netlink.h>
#include <linux/rtnetlink.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "syscalls/shapes.h"

/* Enough for the headers of a batch, which is at most this long. */
#define NETLINK_BYTES (32 << 10)
#define CONTROL_BYTES (20 << 10)

static const struct ktrace_file *netlink_socket(struct ktrace_view *view)
{
	const struct ktrace_file *file = ktrace_find_file(view, view->args[0]);

	return file && file->family == AF_NETLINK ? file : NULL;
}

void ktrace_capture_payload(struct ktrace_capture *capture, const struct ktrace_shape *shape,
			    unsigned int index)
{
	struct ktrace_builder *builder = capture->builder;
	uint16_t address = ktrace_capture_value(capture, index);
	uint16_t length = ktrace_capture_length(capture, shape);

	if (!(capture->style->dumps & capture->syscall->traits))
		length = ktrace_capture_least(capture, length, capture->extra,
					      capture->style->string_limit);
	KTRACE_EMIT(builder, CAPTURE, .mode = KTRACE_USER | KTRACE_TAGGED, .a = address,
		    .b = length);
}

/* More of a netlink socket's data is needed, since its headers print in full. */
void ktrace_capture_socket(struct ktrace_capture *capture, const struct ktrace_shape *shape,
			   unsigned int index)
{
	struct ktrace_builder *builder = capture->builder;
	bool wants_path =
		capture->phase == KTRACE_AT_ENTRY && ktrace_style_wants_paths(capture->style);
	uint16_t fd = ktrace_capture_value(capture, index);

	capture->extra = ktrace_builder_registers(builder, 1);
	KTRACE_EMIT(builder, FILE, .mode = wants_path ? KTRACE_STRING : 0, .dst = capture->extra,
		    .a = fd);
	KTRACE_EMIT(builder, COMPARE, .mode = KTRACE_EQUAL, .dst = capture->extra,
		    .a = capture->extra, .imm = AF_NETLINK);
	KTRACE_EMIT(builder, MUL, .dst = capture->extra, .a = capture->extra, .imm = NETLINK_BYTES);
}

static const struct ktrace_names *flags_of(const struct nlmsghdr *header, int protocol)
{
	if (header->nlmsg_type == NLMSG_ERROR)
		return NAMES(netlink_ack);
	if (protocol != NETLINK_ROUTE || header->nlmsg_type < RTM_BASE)
		return NAMES(netlink_flag);
	if (header->nlmsg_type % 4 == RTM_GETLINK % 4)
		return NAMES(netlink_get);
	return header->nlmsg_type % 4 == RTM_NEWLINK % 4 ? NAMES(netlink_new) : NAMES(netlink_flag);
}

static void put_netlink_message(struct ktrace_view *view, const char *bytes, size_t size,
				int protocol);

static void put_netlink_body(struct ktrace_view *view, int type, const char *bytes, size_t size,
			     int protocol)
{
	int error = size >= sizeof(error) ? (int)ktrace_load(bytes, sizeof(error), true) : 0;

	if (type == NLMSG_DONE && size == sizeof(error)) {
		ktrace_text_signed(view->text, error);
	} else if (type == NLMSG_ERROR && size >= sizeof(struct nlmsgerr)) {
		if (error < 0 && error != INT32_MIN && ktrace_errno_name(-error))
			putf(view, "{error=-%s, msg=", ktrace_errno_name(-error));
		else
			putf(view, "{error=%d, msg=", error);
		put_netlink_message(view, bytes + sizeof(error), size - sizeof(error),
				    -1 - protocol);
		put(view, "}");
	} else {
		ktrace_put_limited(view, bytes, size, KTRACE_HEX_ALWAYS);
	}
}

/* A message that is quoted in an error has its @protocol complemented, and quotes no other. */
static void put_netlink_message(struct ktrace_view *view, const char *bytes, size_t size,
				int protocol)
{
	bool is_quoted = protocol < 0;
	struct nlmsghdr header;

	memcpy(&header, bytes, sizeof(header));
	protocol = is_quoted ? -1 - protocol : protocol;
	size = MIN(size, header.nlmsg_len);
	putf(view, "%s{nlmsg_len=%u, nlmsg_type=", size > sizeof(header) ? "[" : "",
	     header.nlmsg_len);
	ktrace_put_enum(view, protocol == NETLINK_ROUTE ? NAMES(route_type) : NAMES(netlink_type),
			header.nlmsg_type);
	put(view, ", nlmsg_flags=");
	ktrace_put_flags(view, flags_of(&header, protocol), header.nlmsg_flags);
	putf(view, ", nlmsg_seq=%u, nlmsg_pid=%d}", header.nlmsg_seq, header.nlmsg_pid);
	if (size > sizeof(header)) {
		put(view, ", ");
		put_netlink_body(view, is_quoted ? NLMSG_NOOP : header.nlmsg_type,
				 bytes + sizeof(header), size - sizeof(header), protocol);
		put(view, "]");
	}
}

static void put_netlink(struct ktrace_view *view, const char *bytes, size_t size, int protocol)
{
	size_t first = NLMSG_ALIGN(ktrace_load(bytes, 4, false));
	bool is_list = first >= NLMSG_HDRLEN && first < size;

	if (is_list)
		put(view, "[");
	for (size_t at = 0, count = 0, length = NLMSG_HDRLEN; at < size && length >= NLMSG_HDRLEN;
	     at += length) {
		if (at)
			put(view, ", ");
		if (ktrace_has_enough(view, count++) || size - at < NLMSG_HDRLEN) {
			put(view, "...");
			break;
		}
		put_netlink_message(view, bytes + at, size - at, protocol);
		length = NLMSG_ALIGN(ktrace_load(bytes + at, 4, false));
	}
	if (is_list)
		put(view, "]");
}

void ktrace_print_payload(struct ktrace_view *view, const struct ktrace_shape *shape,
			  uint64_t value)
{
	const struct ktrace_file *socket = netlink_socket(view);
	size_t length = ktrace_length_of(view, shape);
	const struct ktrace_field *field = socket ? ktrace_find(view, value, length, 0) : NULL;

	if (!field || MIN(length, field->size) < NLMSG_HDRLEN || !(view->manner & KTRACE_VERBOSE)) {
		ktrace_print_buffer(view, shape, value);
		return;
	}
	if (shape->by_result)
		view->left -= length;
	if (view->dump)
		ktrace_dump(view, value, length);
	put_netlink(view, (const char *)(field + 1), MIN(length, field->size), socket->protocol);
}

/* The descriptors of the first message are described, if it passes any. */
void ktrace_capture_control(struct ktrace_capture *capture, const struct ktrace_shape *shape,
			    unsigned int index)
{
	struct ktrace_builder *builder = capture->builder;
	unsigned int word = ktrace_model_long(capture->syscall->model), header = word + 8;
	uint16_t address = ktrace_capture_value(capture, index), done, kind, size;
	uint16_t length = ktrace_capture_least(capture, ktrace_capture_length(capture, shape), 0,
					       CONTROL_BYTES);

	ktrace_capture_bytes(capture, address, length, 0, 0);
	if (!capture->style->fd_details)
		return;
	done = ktrace_builder_label(builder);
	KTRACE_EMIT(builder, JUMP, .mode = KTRACE_LESS, .dst = done, .a = length, .imm = header);
	kind = ktrace_capture_load(capture, address, word, 8);
	KTRACE_EMIT(builder, JUMP, .mode = KTRACE_LESS | KTRACE_GREATER, .dst = done, .a = kind,
		    .imm = (int64_t)SCM_RIGHTS << 32 | SOL_SOCKET);
	size = ktrace_capture_load(capture, address, 0, word);
	KTRACE_EMIT(builder, SUB, .dst = size, .a = size, .imm = header);
	KTRACE_EMIT(builder, ADD, .dst = kind, .a = address, .imm = header);
	ktrace_capture_each(capture, FD, kind, size);
	ktrace_builder_place(builder, done);
}

const struct ktrace_shape ktrace_ucred_shape = { STRUCT_OF(M(pid, PID), M(uid, ID_OF(4)),
							   M(gid, ID_OF(4))) };

static void put_control_data(struct ktrace_view *view, int level, int type, const char *data,
			     size_t size)
{
	const struct ktrace_shape *whole = NULL, *element = NULL;

	if (level == SOL_SOCKET)
		whole = type == SCM_CREDENTIALS	     ? &ktrace_ucred_shape
			: type == SO_TIMESTAMP_OLD   ? TIMEVAL
			: type == SO_TIMESTAMPNS_OLD ? TIMESPEC
						     : NULL;
	if (level == SOL_SOCKET && type == SCM_RIGHTS)
		element = FD;
	if (level == SOL_IP && type == IP_TTL)
		element = UINT;
	if (whole && size >= ktrace_shape_size(whole, view->model)) {
		put(view, ", cmsg_data=");
		ktrace_put_object(view, whole, data);
	} else if (element && size) {
		put(view, ", cmsg_data=[");
		ktrace_put_elements(view, element, data, size, size / sizeof(int), false);
		put(view, "]");
	}
}

void ktrace_print_control(struct ktrace_view *view, const struct ktrace_shape *shape,
			  uint64_t value)
{
	size_t word = ktrace_model_long(view->model), header = word + 8;
	size_t size = MIN(ktrace_length_of(view, shape), CONTROL_BYTES), length = header;
	const char *bytes = size >= header ? ktrace_peek(view, value, size) : NULL;

	if (!bytes) {
		ktrace_put_address(view, value);
		return;
	}
	for (size_t at = 0; at + header <= size && length >= header; at += roundup(length, word)) {
		int level = ktrace_load(bytes + at + word, 4, true);
		int type = ktrace_load(bytes + at + word + 4, 4, true);

		length = ktrace_load(bytes + at, word, false);
		putf(view, "%s{cmsg_len=%zu, cmsg_level=", at ? ", " : "[", length);
		ktrace_put_enum(view, NAMES(socket_level), (uint32_t)level);
		put(view, ", cmsg_type=");
		if (level == SOL_SOCKET || level == SOL_IP)
			ktrace_put_enum(view,
					level == SOL_IP ? NAMES(ip_option) : NAMES(socket_control),
					(uint32_t)type);
		else
			ktrace_text_hex(view->text, (uint32_t)type);
		length = MIN(length, size - at);
		if (length >= header)
			put_control_data(view, level, type, bytes + at + header, length - header);
		put(view, "}");
	}
	put(view, "]");
}
