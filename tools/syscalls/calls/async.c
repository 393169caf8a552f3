// SPDX-License-Identifier: GPL-2.0-only
/* Asynchronous I/O, old and new. */
#include <linux/aio_abi.h>

#include "syscalls/shapes.h"

/* Where members stand in the frame of a request. */
enum {
	OPTIONS = 2,
	COMMAND = 3,
	LENGTH = 7
};

static bool has_data(const struct ktrace_view *view, uint64_t value)
{
	return view->frame[COMMAND] != IOCB_CMD_FSYNC && view->frame[COMMAND] != IOCB_CMD_FDSYNC;
}

static bool has_result_fd(const struct ktrace_view *view, uint64_t value)
{
	return view->frame[OPTIONS] & IOCB_FLAG_RESFD;
}

static void print_data(struct ktrace_view *view, const struct ktrace_shape *shape, uint64_t value)
{
	if (view->frame[COMMAND] == IOCB_CMD_PWRITE)
		ktrace_print_buffer(view, shape, value);
	else
		ktrace_put_address(view, value);
}

/* clang-format off */
#define REQUEST_AT(member, type, ...) AT(offsetof(struct iocb, member), member, type, __VA_ARGS__)

static const struct ktrace_shape request = { BYTES(sizeof(struct iocb)), STRUCT_OF(
	REQUEST_AT(aio_data, HEX_OF(8)),
	REQUEST_AT(aio_rw_flags, FLAGS(read_write), .is_shown = ktrace_is_nonzero),
	{ .shape = UINT, .offset = offsetof(struct iocb, aio_flags) + 1 },
	REQUEST_AT(aio_lio_opcode, ENUM_OF(2, aio_command)),
	REQUEST_AT(aio_reqprio, SIGNED(2), .is_shown = ktrace_is_nonzero), REQUEST_AT(aio_fildes, FD),
	REQUEST_AT(aio_buf, BUFFER(print_data, LENGTH), .is_shown = has_data),
	REQUEST_AT(aio_nbytes, U64, .is_shown = has_data),
	REQUEST_AT(aio_offset, S64, .is_shown = has_data),
	REQUEST_AT(aio_flags, FLAGS(aio_flag), .is_shown = ktrace_is_nonzero),
	REQUEST_AT(aio_resfd, INT, .is_shown = has_result_fd)) };

#define EVENTS		ARRAY(STRUCT(M(data, HEX_OF(8)), M(obj, HEX_OF(8)), M(res, S64), \
				     M(res2, S64)), .length = 2, LATE, .by_result = true)
#define ASKED		AT(8, flags, FLAGS(uring_setup)), AT(12, sq_thread_cpu, HEX_OF(4)), \
			AT(16, sq_thread_idle, UINT)
#define OFFSETS(...)	STRUCT(M(head, UINT), M(tail, UINT), M(ring_mask, UINT), \
			       M(ring_entries, UINT), __VA_ARGS__)

static const struct ktrace_shape uring_asked = { BYTES(20), STRUCT_OF(ASKED) };
static const struct ktrace_shape uring_made = { BYTES(120), STRUCT_OF(ASKED,
	AT(0, sq_entries, UINT), AT(4, cq_entries, UINT), AT(20, features, FLAGS(uring_feature)),
	AT(40, sq_off, OFFSETS(M(flags, UINT), M(dropped, UINT), M(array, UINT))),
	AT(80, cq_off, OFFSETS(M(overflow, UINT), M(cqes, UINT), M(flags, UINT)))) };

const struct ktrace_description ktrace_async_calls[] = {
	CALL(io_setup, KTRACE_CALL_MEMORY, ARGS(UINT, OUT(HEX))),
	CALL(io_destroy, KTRACE_CALL_MEMORY, ARGS(ADDRESS)),
	CALL(io_submit, 0, ARGS(ADDRESS, LONG, ARRAY(IN(&request), .length = 1))),
	CALL(io_cancel, 0, ARGS(ADDRESS, ADDRESS, ADDRESS)),
	CALL(io_getevents, 0, ARGS(ADDRESS, LONG, LONG, EVENTS, IN(TIMESPEC))),
	CALL(io_pgetevents, 0, ARGS(ADDRESS, LONG, LONG, EVENTS, IN(TIMESPEC), ADDRESS)),
	CALL(io_uring_setup, ON_FD, ARGS(UINT, ANSWERED(&uring_asked, &uring_made)), NEW_FD),
	CALL(io_uring_enter, ON_FD | KTRACE_CALL_SIGNAL,
	     ARGS(FD, UINT, UINT, FLAGS(uring_enter), ADDRESS, ULONG)),
	CALL(io_uring_register, ON_FD | KTRACE_CALL_MEMORY,
	     ARGS(FD, ENUM(uring_register), ADDRESS, UINT)),
	{}
};
/* clang-format on */
