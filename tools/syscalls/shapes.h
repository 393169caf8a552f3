/* SPDX-License-Identifier: GPL-2.0-only */
/* The words that syscalls are described in. Only the files of this folder include it. */
#ifndef KTRACE_SYSCALLS_SHAPES_H
#define KTRACE_SYSCALLS_SHAPES_H

#include "syscalls/capture.h"
#include "syscalls/constants.h"
#include "syscalls/decode.h"

/* Each file in calls/ has one of these. It ends with an entry that has no name. */
extern const struct ktrace_description ktrace_file_calls[], ktrace_stat_calls[],
	ktrace_control_calls[], ktrace_ioctl_calls[], ktrace_poll_calls[], ktrace_memory_calls[],
	ktrace_process_calls[], ktrace_exec_calls[], ktrace_resource_calls[], ktrace_signal_calls[],
	ktrace_time_calls[], ktrace_socket_calls[], ktrace_ipc_calls[], ktrace_system_calls[],
	ktrace_async_calls[], ktrace_inspection_calls[];

typedef void ktrace_printer_t(struct ktrace_view *view, const struct ktrace_shape *shape,
			      uint64_t value);
typedef void ktrace_bytes_printer_t(struct ktrace_view *view, const struct ktrace_shape *shape,
				    const void *bytes);
typedef void ktrace_capturer_t(struct ktrace_capture *capture, const struct ktrace_shape *shape,
			       unsigned int index);

ktrace_printer_t ktrace_print_decimal, ktrace_print_hex, ktrace_print_octal, ktrace_print_address,
	ktrace_print_id, ktrace_print_pid, ktrace_print_enum, ktrace_print_named_number,
	ktrace_print_flags, ktrace_print_mode, ktrace_print_device, ktrace_print_ticks,
	ktrace_print_fd, ktrace_print_dirfd, ktrace_print_path, ktrace_print_string,
	ktrace_print_buffer, ktrace_print_binary, ktrace_print_path_buffer, ktrace_print_pointer,
	ktrace_print_changed, ktrace_print_array, ktrace_print_signal, ktrace_print_sigset,
	ktrace_print_sockaddr, ktrace_print_payload, ktrace_print_control, ktrace_print_seconds,
	ktrace_print_explained, ktrace_print_answered;
ktrace_bytes_printer_t ktrace_print_struct, ktrace_print_elements, ktrace_print_chars,
	ktrace_print_siginfo, ktrace_print_dated, ktrace_put_members, ktrace_put_target;
ktrace_capturer_t ktrace_capture_fd, ktrace_capture_socket, ktrace_capture_string,
	ktrace_capture_buffer, ktrace_capture_pointer, ktrace_capture_array,
	ktrace_capture_sockaddr, ktrace_capture_payload, ktrace_capture_control;

/* The bytes that were captured at @address, if there are at least @size of them. */
const void *ktrace_peek(struct ktrace_view *view, uint64_t address, size_t size);
/* The same, but that it prints the address if there are none or if structures are not wanted. */
const void *ktrace_peek_or_print(struct ktrace_view *view, uint64_t address, size_t size);
/* As ktrace_peek(), in what was captured at the entry. */
const void *ktrace_peek_before(struct ktrace_view *view, uint64_t address, size_t size);
/* The field with this tag and kind that has at least @size bytes or, failing that, the most. */
const struct ktrace_field *ktrace_find(struct ktrace_view *view, uint64_t tag, size_t size,
				       uint32_t kind);
const struct ktrace_file *ktrace_find_file(struct ktrace_view *view, int fd);

bool ktrace_is_nonzero(const struct ktrace_view *view, uint64_t value);
uint64_t ktrace_load(const void *bytes, unsigned int size, bool is_signed);
/* The length of a buffer or an array. */
uint64_t ktrace_length_of(const struct ktrace_view *view, const struct ktrace_shape *shape);
uint16_t ktrace_capture_length(struct ktrace_capture *capture, const struct ktrace_shape *shape);
size_t ktrace_socklen_of(struct ktrace_view *view, const struct ktrace_shape *shape);
uint16_t ktrace_capture_socklen(struct ktrace_capture *capture, const struct ktrace_shape *shape,
				uint32_t most);
/* Whether an array that has shown @count elements shows no more. */
bool ktrace_has_enough(const struct ktrace_view *view, size_t count);

#define put(view, literal) ktrace_text_literal((view)->text, literal)
#define putf(view, ...) ktrace_text_printf((view)->text, __VA_ARGS__)

static inline void ktrace_put_separator(struct ktrace_view *view)
{
	if (!view->has_args)
		view->has_args = true;
	else if (view->marks)
		ktrace_text_add(view->text, &(char){ KTRACE_ARG_MARK }, 1);
	else
		put(view, ", ");
}

void ktrace_put_value(struct ktrace_view *view, const struct ktrace_shape *shape, uint64_t value);
void ktrace_put_object(struct ktrace_view *view, const struct ktrace_shape *shape,
		       const void *bytes);
bool ktrace_put_elements(struct ktrace_view *view, const struct ktrace_shape *element,
			 const void *bytes, size_t size, uint64_t count, bool is_fixed);
void ktrace_put_array(struct ktrace_view *view, const struct ktrace_shape *element,
		      uint64_t address, uint64_t count);
void ktrace_put_arg(struct ktrace_view *view, unsigned int index);
void ktrace_put_address(struct ktrace_view *view, uint64_t address);
void ktrace_put_enum(struct ktrace_view *view, const struct ktrace_names *names, uint64_t value);
void ktrace_put_flags(struct ktrace_view *view, const struct ktrace_names *names, uint64_t value);
/* Puts each name that @value has the bits of, after @first or a bar. Returns the other bits. */
uint64_t ktrace_put_bits(struct ktrace_view *view, const struct ktrace_names *names, uint64_t value,
			 const char *first);
void ktrace_put_quoted(struct ktrace_view *view, const void *bytes, size_t size,
		       enum ktrace_hex hex);
/* Puts up to the style's limit of @size bytes, and dots for the rest. */
void ktrace_put_limited(struct ktrace_view *view, const void *bytes, size_t size,
			enum ktrace_hex hex);
/* @member is the name of the structure's member that it is, if any. */
void ktrace_put_inet6_address(struct ktrace_view *view, const void *bytes, const char *member);
void ktrace_put_hardware_address(struct ktrace_view *view, const void *bytes, size_t size);
void ktrace_put_netlink(struct ktrace_view *view, const char *bytes, size_t size, int protocol);
void ktrace_put_date(struct ktrace_view *view, int64_t seconds, uint64_t part, int digits);
void ktrace_note_path(struct ktrace_view *view, const char *path, size_t length);
void ktrace_dump(struct ktrace_view *view, uint64_t address, size_t size);

bool ktrace_name_number(struct ktrace_view *view, char format, uint64_t value);

/*
 * A name goes between these two. The first puts the number, as printf's @format, if the
 * style wants it, and returns whether the style wants the name.
 */
static inline bool ktrace_name_begin(struct ktrace_view *view, char format, uint64_t value)
{
	return view->style->naming == KTRACE_NAMING_NAMES ||
	       ktrace_name_number(view, format, value);
}

static inline void ktrace_name_end(struct ktrace_view *view)
{
	if (view->style->naming == KTRACE_NAMING_BOTH)
		put(view, " */");
}

static inline void ktrace_put_name(struct ktrace_view *view, const struct ktrace_constant *constant)
{
	ktrace_text_add_padded(view->text, constant->name, constant->length,
			       sizeof(constant->name));
}

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define BYTES(n)	.size = { n, n, n }
#define LONG_BYTES	.size = { 8, 4, 4 }
#define TIME_BYTES	.size = { 8, 4, 8 }
#define SECONDS		CUSTOM(ktrace_print_decimal, TIME_BYTES, .is_signed = true)
#define DATE		CUSTOM(ktrace_print_seconds, TIME_BYTES, .is_signed = true)
#define SHAPE(...)	(&(const struct ktrace_shape){ __VA_ARGS__ })
#define NAMED(value, name) { value, sizeof(#name) - 1, #name }
#define NAMES(set)	(&ktrace_##set##_names)

/* Shapes that many calls share. */
extern const struct ktrace_shape ktrace_int_shape, ktrace_uint_shape, ktrace_long_shape,
	ktrace_ulong_shape, ktrace_s64_shape, ktrace_u64_shape, ktrace_hex_shape,
	ktrace_address_shape, ktrace_pid_shape, ktrace_id_shape, ktrace_fd_shape,
	ktrace_dirfd_shape, ktrace_path_shape, ktrace_string_shape,
	ktrace_absent_shape, ktrace_timespec_shape, ktrace_timeval_shape, ktrace_rusage_shape,
	ktrace_siginfo_shape, ktrace_sigevent_shape, ktrace_sockaddr_shape, ktrace_open_shape,
	ktrace_iovec_in_shape, ktrace_iovec_out_shape, ktrace_ucred_shape,
	ktrace_interface_shape, ktrace_inet_shape;

#define INT		(&ktrace_int_shape)
#define UINT		(&ktrace_uint_shape)
#define LONG		(&ktrace_long_shape)
#define ULONG		(&ktrace_ulong_shape)
#define S64		(&ktrace_s64_shape)
#define U64		(&ktrace_u64_shape)
#define HEX		(&ktrace_hex_shape)
#define ADDRESS		(&ktrace_address_shape)
#define PID		(&ktrace_pid_shape)
#define ID		(&ktrace_id_shape)
#define FD		(&ktrace_fd_shape)
#define DIRFD		(&ktrace_dirfd_shape)
#define PATH		(&ktrace_path_shape)
#define STRING		(&ktrace_string_shape)
#define ABSENT		(&ktrace_absent_shape)
#define TIMESPEC	(&ktrace_timespec_shape)
#define TIMEVAL		(&ktrace_timeval_shape)
#define RUSAGE		(&ktrace_rusage_shape)
#define SIGINFO		(&ktrace_siginfo_shape)
#define OPEN_FLAGS	(&ktrace_open_shape)
#define INTERFACE	(&ktrace_interface_shape)
#define INET_ADDRESS	(&ktrace_inet_shape)
#define NEW_FD		.result = FD

#define CUSTOM(function, ...)	SHAPE(.print = function, __VA_ARGS__)
#define SIGNED(n)		CUSTOM(ktrace_print_decimal, BYTES(n), .is_signed = true)
#define UNSIGNED(n)		CUSTOM(ktrace_print_decimal, BYTES(n))
#define HEX_OF(n)		CUSTOM(ktrace_print_hex, BYTES(n))
#define ID_OF(n)		CUSTOM(ktrace_print_id, BYTES(n))
#define MODE			CUSTOM(ktrace_print_octal, BYTES(2))
#define SIGNAL			CUSTOM(ktrace_print_signal, BYTES(4), .is_signed = true)
#define TICKS			CUSTOM(ktrace_print_ticks, LONG_BYTES)
#define ENUM_OF(n, set)		CUSTOM(ktrace_print_enum, BYTES(n), .names = NAMES(set))
#define ENUM(set)		ENUM_OF(4, set)
#define FLAGS_OF(n, set)	CUSTOM(ktrace_print_flags, BYTES(n), .names = NAMES(set))
#define FLAGS(set)		FLAGS_OF(4, set)
#define LONG_FLAGS(set)		CUSTOM(ktrace_print_flags, LONG_BYTES, .names = NAMES(set))
#define FIELD(mask, field_set, set) \
	.print = ktrace_print_flags, BYTES(4), .field = mask, .field_names = NAMES(field_set), \
	.names = NAMES(set)
/* A result as a @number, and then in parentheses as a @meaning. */
#define EXPLAINED(number, label, meaning, ...) \
	.result = CUSTOM(ktrace_print_explained, BYTES(4), .target = number, \
			 .members = &(const struct ktrace_member){ .name = label, .shape = meaning }, \
			 __VA_ARGS__)
#define NUMBER_OR(set)		CUSTOM(ktrace_print_named_number, BYTES(4), .is_signed = true, \
				       .names = NAMES(set))
#define CHARS(n)		SHAPE(.print_bytes = ktrace_print_chars, .target = UNSIGNED(1), \
				      .count = n)
#define ELEMENTS(type, n)	SHAPE(.print_bytes = ktrace_print_elements, .target = type, \
				      .count = n)

/* Pointers. A length is the index of another argument or member. */
#define LATE			.phases = KTRACE_AT_EXIT, .is_late = true
#define BOTH			.phases = KTRACE_AT_ENTRY | KTRACE_AT_EXIT
#define REFERENCE(printer, capturer, ...) \
	SHAPE(.print = printer, .capture = capturer, LONG_BYTES, __VA_ARGS__)
#define POINTER(type, ...)	REFERENCE(ktrace_print_pointer, ktrace_capture_pointer, \
					  .target = type, __VA_ARGS__)
#define IN(type)		POINTER(type)
#define OUT(type)		POINTER(type, LATE)
#define CHANGED(type)		REFERENCE(ktrace_print_changed, ktrace_capture_pointer, \
					  .target = type, BOTH, .is_late = true, \
					  .written = KTRACE_ON_ANY)
/* A structure that holds a @question at the entry, and the @answer if the call works. */
#define ANSWERED(question, answer) \
	REFERENCE(ktrace_print_answered, ktrace_capture_pointer, .target = answer, BOTH, \
		  .is_late = true, .written = KTRACE_ON_ANY, MEMBERS(PAD(question)))
#define ARRAY(type, ...)	REFERENCE(ktrace_print_array, ktrace_capture_array, \
					  .target = type, __VA_ARGS__)
#define BUFFER(printer, n, ...)	REFERENCE(printer, ktrace_capture_buffer, .length = n, __VA_ARGS__)
#define DATA_IN(n)		BUFFER(ktrace_print_buffer, n)
#define DATA_OUT(n)		BUFFER(ktrace_print_buffer, n, LATE, .by_result = true)
#define IOVEC_IN(n)		ARRAY(&ktrace_iovec_in_shape, .length = n)
#define IOVEC_OUT(n)		ARRAY(&ktrace_iovec_out_shape, .length = n, LATE, \
				      .written = KTRACE_ON_ANY)
#define ITIMERSPEC		STRUCT(M(it_interval, TIMESPEC), M(it_value, TIMESPEC))
#define SIGSET(...)		REFERENCE(ktrace_print_sigset, ktrace_capture_pointer, \
					  .target = U64, __VA_ARGS__)

#define MEMBERS(...)		.members = (const struct ktrace_member[]){ __VA_ARGS__, {} }
#define STRUCT_OF(...)		.print_bytes = ktrace_print_struct, MEMBERS(__VA_ARGS__)
#define STRUCT(...)		SHAPE(STRUCT_OF(__VA_ARGS__))
#define M(member, type)		{ .name = #member, .shape = type }
#define DETAIL(member, type)	{ .name = #member, .shape = type, .is_detail = true }
#define IF(test, member, type)	{ .name = #member, .shape = type, .is_shown = test }
#define AT(at, member, type, ...) { .name = #member, .shape = type, .offset = (at) + 1, __VA_ARGS__ }
#define PAD(type)		{ .shape = type }

#define ARGS(...)		.args = { __VA_ARGS__ }
#define NO_ARGS			.args = {}
#define CALL(call, classes, ...) { .name = #call, .traits = classes, .signature = { __VA_ARGS__ } }
#define VARIANTS(index, ...)	.selector = index, \
				.variants = (const struct ktrace_variant[]){ __VA_ARGS__, {} }
#define WHEN(number, ...)	{ .value = number, .signature = { __VA_ARGS__ } }

#define ON_FILE		KTRACE_CALL_FILE
#define ON_FD		KTRACE_CALL_DESC
#define ON_BOTH		(KTRACE_CALL_FILE | KTRACE_CALL_DESC)
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

#endif
