// SPDX-License-Identifier: GPL-2.0-only
/* The shapes of descriptors, with what the module told of their files. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "syscalls/shapes.h"

#define DELETED " (deleted)"

const struct ktrace_shape ktrace_fd_shape = { ktrace_print_fd, .capture = ktrace_capture_fd,
					      BYTES(4), .is_signed = true };
const struct ktrace_shape ktrace_dirfd_shape = { ktrace_print_dirfd, .capture = ktrace_capture_fd,
						 BYTES(4), .is_signed = true };

void ktrace_capture_fd(struct ktrace_capture *capture, const struct ktrace_shape *shape,
		       unsigned int index)
{
	if (ktrace_style_wants_paths(capture->style))
		KTRACE_EMIT(capture->builder, FILE, .mode = KTRACE_STRING, .dst = capture->spare,
			    .a = ktrace_capture_value(capture, index));
}

static const struct ktrace_field *find_file(struct ktrace_view *view, int fd)
{
	const struct ktrace_field *field = ktrace_find(view, (int64_t)fd, 0, KTRACE_FIELD_FILE);

	return field && field->size >= sizeof(struct ktrace_file) ? field : NULL;
}

/* As it was at the call's entry. */
const struct ktrace_file *ktrace_find_file(struct ktrace_view *view, int fd)
{
	struct ktrace_pieces *memory = view->memory;
	const struct ktrace_field *field;

	view->memory = &view->entry;
	field = find_file(view, fd);
	view->memory = memory;
	return field ? (const void *)(field + 1) : NULL;
}

static void put_endpoint(struct ktrace_view *view, int family, const __u8 *address, int port)
{
	char text[INET6_ADDRSTRLEN];

	inet_ntop(family, address, text, sizeof(text));
	putf(view, family == AF_INET6 ? "[%s]:%d" : "%s:%d", text, port);
}

static void put_unix(struct ktrace_view *view, const struct ktrace_file *file, const char *name,
		     size_t length)
{
	putf(view, "%llu", file->inode);
	if (file->peer)
		putf(view, "->%llu", file->peer);
	if (!length)
		return;
	ktrace_text_string(view->text, *name ? "," : ",@");
	if (*name)
		ktrace_put_quoted(view, name, strnlen(name, length), 0);
	else
		ktrace_put_quoted(view, name + 1, length - 1, 0);
}

static void put_socket(struct ktrace_view *view, const struct ktrace_file *file, const char *name,
		       size_t length)
{
	const struct ktrace_constant *protocol = ktrace_names_find(NAMES(netlink), file->protocol);
	size_t printable = 0;

	/* A recording can have any bytes here. */
	while (printable < sizeof(file->protocol_name) && file->protocol_name[printable] >= ' ' &&
	       file->protocol_name[printable] <= '~')
		printable++;
	putf(view, "%.*s:[", (int)printable, file->protocol_name);
	if (file->family == AF_UNIX) {
		put_unix(view, file, name, length);
	} else if (file->family == AF_NETLINK && file->port && protocol) {
		putf(view, "%s:%u", protocol->name + strlen("NETLINK_"), file->port);
	} else if ((file->family == AF_INET || file->family == AF_INET6) && file->port) {
		put_endpoint(view, file->family, file->address, file->port);
		if (file->peer_port) {
			put(view, "->");
			put_endpoint(view, file->family, file->peer_address, file->peer_port);
		}
	} else {
		putf(view, "%llu", file->inode);
	}
	put(view, "]");
}

static void put_details(struct ktrace_view *view, const struct ktrace_field *field, bool is_cwd)
{
	const struct ktrace_file *file = (const void *)(field + 1);
	const char *path = (const char *)(file + 1);
	size_t length = field->size - sizeof(*file);
	unsigned int details = view->style->fd_details;
	bool is_device = (S_ISCHR(file->mode) || S_ISBLK(file->mode)) && details & KTRACE_FD_DEVICE;
	bool is_deleted = !file->links && length > strlen(DELETED) &&
			  !memcmp(path + length - strlen(DELETED), DELETED, strlen(DELETED));

	length -= is_deleted ? strlen(DELETED) : 0;
	if (!is_cwd && !file->family)
		ktrace_note_path(view, path, length);
	if (file->family && details & KTRACE_FD_SOCKET) {
		put(view, "<");
		put_socket(view, file, path, length);
	} else if (file->family && details & KTRACE_FD_PATH) {
		putf(view, "<socket:[%llu]", file->inode);
	} else if (length && (is_device || details & KTRACE_FD_PATH)) {
		put(view, "<");
		ktrace_put_bracketed(view, path, length);
	} else {
		return;
	}
	if (is_device)
		putf(view, "<%s %u:%u>", S_ISCHR(file->mode) ? "char" : "block",
		     major(file->device), minor(file->device));
	ktrace_text_string(view->text, is_deleted ? ">(deleted)" : ">");
}

static __attribute__((noinline)) void put_described(struct ktrace_view *view, int fd)
{
	const struct ktrace_field *field = fd >= 0 ? find_file(view, fd) : NULL;

	ktrace_text_signed(view->text, fd);
	if (field)
		put_details(view, field, false);
}

void ktrace_print_fd(struct ktrace_view *view, const struct ktrace_shape *shape, uint64_t value)
{
	if (ktrace_style_wants_paths(view->style))
		put_described(view, value);
	else
		ktrace_text_signed(view->text, value);
}

void ktrace_print_dirfd(struct ktrace_view *view, const struct ktrace_shape *shape, uint64_t value)
{
	const struct ktrace_field *field;

	if ((int)value != AT_FDCWD) {
		ktrace_print_fd(view, shape, value);
		return;
	}
	if (ktrace_name_begin(view, 'd', value)) {
		put(view, "AT_FDCWD");
		ktrace_name_end(view);
	}
	if (view->style->fd_details && (field = find_file(view, value)))
		put_details(view, field, true);
}
