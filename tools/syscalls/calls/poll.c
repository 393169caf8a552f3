// SPDX-License-Identifier: GPL-2.0-only
/* Waiting for descriptors, and the descriptors that exist to be waited for. */
#include <inttypes.h>
#include <linux/eventpoll.h>
#include <linux/fanotify.h>
#include <sys/param.h>

#include "syscalls/shapes.h"

#define MOST_SELECTED (1 << 20)
#define SETS 3

struct polled {
	int32_t fd;
	uint16_t events, revents;
};

static bool is_polled(const struct ktrace_view *view, uint64_t events)
{
	return (int)view->frame[0] >= 0;
}

static const struct ktrace_shape pollfd = { STRUCT_OF(
	M(fd, FD), IF(is_polled, events, FLAGS_OF(2, poll)), PAD(UNSIGNED(2))) };

/* Any of them can be the one that is ready, so the exit takes them all. */
static void capture_polled(struct ktrace_capture *capture, const struct ktrace_shape *shape,
			   unsigned int index)
{
	uint16_t size;

	if (capture->phase == KTRACE_AT_ENTRY) {
		ktrace_capture_array(capture, shape, index);
		return;
	}
	size = ktrace_capture_least(capture, ktrace_capture_value(capture, shape->length), 0,
				    MOST_SELECTED);
	KTRACE_EMIT(capture->builder, MUL, .dst = size, .a = size, .imm = sizeof(struct polled));
	ktrace_capture_bytes(capture, ktrace_capture_value(capture, index), size, 0, 0);
}

/* Puts what is left of the timeout that is argument @index, if the call has one. */
static void put_time_left(struct ktrace_view *view, unsigned int index, const char *separator)
{
	const struct ktrace_shape *time = view->signature->args[index]->target;
	const void *left =
		time ? ktrace_peek(view, view->args[index], ktrace_shape_size(time, view->model))
		     : NULL;

	if (left) {
		putf(view, "%sleft ", separator);
		ktrace_put_object(view, time, left);
	}
}

static void print_poll_result(struct ktrace_view *view, const struct ktrace_shape *shape,
			      uint64_t value)
{
	const struct polled *polled =
		ktrace_peek(view, view->args[0], view->args[1] * sizeof(*polled));
	size_t shown = 0;

	ktrace_text_unsigned(view->text, value);
	if (!value)
		put(view, " (Timeout)");
	if (!value || !polled || !(view->manner & KTRACE_VERBOSE))
		return;
	put(view, " ([");
	for (const struct polled *end = polled + view->args[1]; polled < end; polled++) {
		if (!polled->revents)
			continue;
		if (shown)
			put(view, ", ");
		if (ktrace_has_enough(view, shown++)) {
			put(view, "...");
			break;
		}
		putf(view, "{fd=%d, revents=", polled->fd);
		ktrace_put_flags(view, NAMES(poll), polled->revents);
		put(view, "}");
	}
	put(view, "]");
	put_time_left(view, 2, ", ");
	put(view, ")");
}

/* Describes each descriptor whose bit is set. */
static void capture_selected(struct ktrace_capture *capture, uint16_t address, uint16_t count)
{
	struct ktrace_builder *builder = capture->builder;
	uint16_t fd = ktrace_builder_constant(builder, -1),
		 bit = ktrace_builder_registers(builder, 2);
	uint16_t done = ktrace_builder_label(builder), again, byte;

	again = ktrace_capture_turn(capture, done);
	KTRACE_EMIT(builder, ADD, .dst = fd, .a = fd, .imm = 1);
	KTRACE_EMIT(builder, JUMP, .mode = KTRACE_GREATER | KTRACE_EQUAL, .dst = done, .a = fd,
		    .b = count);
	KTRACE_EMIT(builder, SHR, .dst = bit, .a = fd, .imm = 3);
	KTRACE_EMIT(builder, ADD, .dst = bit, .a = bit, .b = address);
	byte = ktrace_capture_load(capture, bit, 0, 1);
	KTRACE_EMIT(builder, JUMP_MISSING, .dst = done);
	KTRACE_EMIT(builder, AND, .dst = bit + 1, .a = fd, .imm = 7);
	KTRACE_EMIT(builder, SHR, .dst = bit, .a = byte, .b = bit + 1);
	KTRACE_EMIT(builder, AND, .dst = bit, .a = bit, .imm = 1);
	KTRACE_EMIT(builder, JUMP, .mode = KTRACE_EQUAL, .dst = again, .a = bit);
	KTRACE_EMIT(builder, FILE, .mode = KTRACE_STRING, .dst = capture->spare, .a = fd);
	KTRACE_EMIT(builder, JUMP, .mode = KTRACE_ALWAYS, .dst = again);
	ktrace_builder_place(builder, done);
}

static void capture_set(struct ktrace_capture *capture, const struct ktrace_shape *shape,
			unsigned int index)
{
	uint16_t address = ktrace_capture_value(capture, index);
	uint16_t size =
		ktrace_capture_least(capture, ktrace_capture_value(capture, 0), 0, MOST_SELECTED);

	if (capture->phase == KTRACE_AT_ENTRY && ktrace_style_wants_paths(capture->style))
		capture_selected(capture, address, size);
	KTRACE_EMIT(capture->builder, ADD, .dst = size, .a = size, .imm = 7);
	KTRACE_EMIT(capture->builder, SHR, .dst = size, .a = size, .imm = 3);
	ktrace_capture_bytes(capture, address, size, 0, 0);
}

static int count_selected(const struct ktrace_view *view)
{
	return MIN(MAX((int)view->args[0], 0), MOST_SELECTED);
}

/* Returns whether any bit is set. */
static bool put_set(struct ktrace_view *view, const uint8_t *bits)
{
	bool has_any = false;

	put(view, "[");
	for (int fd = 0; fd < count_selected(view); fd++) {
		if (!(bits[fd / 8] >> fd % 8 & 1))
			continue;
		if (has_any)
			put(view, " ");
		has_any = true;
		ktrace_put_value(view, FD, fd);
	}
	put(view, "]");
	return has_any;
}

static void print_set(struct ktrace_view *view, const struct ktrace_shape *shape, uint64_t value)
{
	const uint8_t *bits = ktrace_peek_or_print(view, value, howmany(count_selected(view), 8));

	if (bits)
		put_set(view, bits);
}

static void print_select_result(struct ktrace_view *view, const struct ktrace_shape *shape,
				uint64_t value)
{
	static const char *const labels[SETS] = { "in", "out", "except" };
	const char *separator = "";

	ktrace_text_unsigned(view->text, value);
	ktrace_text_string(view->text, value ? " (" : " (Timeout");
	for (int i = 0; i < SETS && value; i++) {
		const uint8_t *bits =
			ktrace_peek(view, view->args[1 + i], howmany(count_selected(view), 8));
		size_t start = ktrace_text_length(view->text);

		putf(view, "%s%s ", separator, labels[i]);
		if (bits && put_set(view, bits))
			separator = ", ";
		else
			ktrace_text_cut(view->text, start);
	}
	if (value)
		put_time_left(view, 1 + SETS, separator);
	put(view, ")");
}

static void print_epoll_data(struct ktrace_view *view, const struct ktrace_shape *shape,
			     const void *bytes)
{
	put(view, "{u32=");
	ktrace_text_unsigned(view->text, ktrace_load(bytes, 4, false));
	put(view, ", u64=");
	ktrace_text_unsigned(view->text, ktrace_load(bytes, 8, false));
	put(view, "}");
}

/* clang-format off */
#define EPOLL_EVENT(part, parts) { STRUCT_OF(M(events, FLAGS(epoll)), \
	M(data, SHAPE(.print_bytes = print_epoll_data, .target = (part), .count = (parts)))) }

/* x86 packs it, so its data is aligned as an int is. */
static const struct ktrace_shape epoll_event = EPOLL_EVENT(UINT, 2);
static const struct ktrace_shape epoll_event_arm64 = EPOLL_EVENT(U64, 1);

#define POLLED		REFERENCE(ktrace_print_array, capture_polled, .target = &pollfd, \
				  .length = 1, BOTH)
#define POLL_RESULT	.result = CUSTOM(print_poll_result, LONG_BYTES)
#define SET		REFERENCE(print_set, capture_set, BOTH)
#define SELECT(time, ...) ARGS(INT, SET, SET, SET, POINTER(time, BOTH), __VA_ARGS__), \
			  .result = CUSTOM(print_select_result, LONG_BYTES)
#define EVENTS(event)	ARRAY(event, .length = 2, LATE, .by_result = true)
#define EPOLL_CALLS(suffix) \
	CALL(epoll_ctl##suffix, ON_FD, ARGS(FD, ENUM(epoll_control), FD, IN(&epoll_event##suffix)), VARIANTS(1, \
	     WHEN(EPOLL_CTL_DEL, ARGS(FD, ENUM(epoll_control), FD, ADDRESS)))), \
	CALL(epoll_wait##suffix, ON_FD, ARGS(FD, EVENTS(&epoll_event##suffix), INT, INT)), \
	CALL(epoll_pwait##suffix, ON_FD, ARGS(FD, EVENTS(&epoll_event##suffix), INT, INT, SIGSET(), ULONG)), \
	CALL(epoll_pwait2##suffix, ON_FD | KTRACE_CALL_WIDE, \
	     ARGS(FD, EVENTS(&epoll_event##suffix), INT, IN(TIMESPEC), SIGSET(), ULONG))

const struct ktrace_description ktrace_poll_calls[] = {
	CALL(poll, ON_FD, ARGS(POLLED, UINT, INT), POLL_RESULT),
	CALL(ppoll, ON_FD, ARGS(POLLED, UINT, POINTER(TIMESPEC, BOTH), SIGSET(), ULONG), POLL_RESULT),
	CALL(select, ON_FD, SELECT(TIMEVAL)),
	CALL(select_i386, ON_FD | KTRACE_CALL_INDIRECT, SELECT(TIMEVAL)),
	CALL(pselect6, ON_FD, SELECT(TIMESPEC, IN(STRUCT(M(sigmask, SIGSET()),
							 M(sigsetsize, ULONG))))),
	CALL(epoll_create, ON_FD, ARGS(INT), NEW_FD),
	CALL(epoll_create1, ON_FD, ARGS(FLAGS(epoll_create)), NEW_FD),
	EPOLL_CALLS(),
	EPOLL_CALLS(_arm64),
	CALL(eventfd, ON_FD, ARGS(UINT), NEW_FD),
	CALL(eventfd2, ON_FD, ARGS(UINT, FLAGS(eventfd)), NEW_FD),
	CALL(timerfd_create, ON_FD, ARGS(ENUM(clock), FLAGS(timerfd)), NEW_FD),
	CALL(timerfd_settime, ON_FD, ARGS(FD, FLAGS(timerfd), IN(ITIMERSPEC), OUT(ITIMERSPEC))),
	CALL(timerfd_gettime, ON_FD, ARGS(FD, OUT(ITIMERSPEC))),
	CALL(inotify_init, ON_FD, NO_ARGS, NEW_FD),
	CALL(inotify_init1, ON_FD, ARGS(FLAGS(inotify_init)), NEW_FD),
	CALL(inotify_add_watch, ON_BOTH, ARGS(FD, PATH, FLAGS(inotify))),
	CALL(inotify_rm_watch, ON_FD, ARGS(FD, INT)),
	CALL(fanotify_init, ON_FD, ARGS(SHAPE(FIELD(FAN_CLASS_CONTENT | FAN_CLASS_PRE_CONTENT,
	     fanotify_class, fanotify_init)), OPEN_FLAGS), NEW_FD),
	CALL(fanotify_mark, ON_BOTH, ARGS(FD, FLAGS(fanotify_mark), FLAGS_OF(8, fanotify), DIRFD,
					  PATH)),
	{}
};
/* clang-format on */
