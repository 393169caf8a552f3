// SPDX-License-Identifier: GPL-2.0-only
/* What goes through a socket: data, and control data. */
#include <arpa/inet.h>
#include <linux/netlink.h>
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
	uint32_t most = ktrace_capture_limit(capture, shape);
	uint16_t length;

	if (ktrace_capture_iovec(capture, shape, index, capture->extra, most))
		return;
	length = ktrace_capture_least(capture, ktrace_capture_length(capture, shape),
				      capture->extra, most);
	ktrace_capture_bytes(capture, ktrace_capture_value(capture, index), length, 0, 0);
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
	ktrace_put_netlink(view, (const char *)(field + 1), MIN(length, field->size),
			   socket->protocol);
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

/* clang-format off */
static const struct {
	int level, type;
	const struct ktrace_shape *shape; /* a number stands for a list of them */
} controls[] = {
	{ SOL_SOCKET, SCM_RIGHTS, FD }, { SOL_SOCKET, SCM_CREDENTIALS, &ktrace_ucred_shape },
	{ SOL_SOCKET, SO_TIMESTAMP_OLD, TIMEVAL }, { SOL_SOCKET, SO_TIMESTAMPNS_OLD, TIMESPEC },
	{ SOL_IP, IP_TTL, UINT }, { SOL_IP, IP_TOS, HEX_OF(1) },
	{ SOL_IP, IP_ORIGDSTADDR, &ktrace_sockaddr_shape },
	{ SOL_IP, IP_PKTINFO, STRUCT(M(ipi_ifindex, INTERFACE), M(ipi_spec_dst, INET_ADDRESS),
				     M(ipi_addr, INET_ADDRESS)) },
};
/* clang-format on */

static void put_control_data(struct ktrace_view *view, int level, int type, const char *data,
			     size_t size)
{
	for (size_t i = 0; i < ARRAY_SIZE(controls); i++) {
		const struct ktrace_shape *shape = controls[i].shape;
		size_t count = size / ktrace_shape_size(shape, view->model);

		if (controls[i].level != level || controls[i].type != type || !count)
			continue;
		put(view, ", cmsg_data=");
		if (shape->print) {
			put(view, "[");
			ktrace_put_elements(view, shape, data, size, count, false);
			put(view, "]");
		} else {
			ktrace_put_object(view, shape, data);
		}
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
