// SPDX-License-Identifier: GPL-2.0-only
/* strace's printer, on made-up events. */
#include <errno.h>
#include <linux/netlink.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "output/strace.h"
#include "unit.h"

#define SECOND 1000000000ULL
#define SOCKET 3
#define BUFFER 0x1000

static struct {
	struct ktrace_strace_style style;
	struct ktrace_strace strace;
	struct ktrace_syscall_site entry, exit;
	int outputs[3]; /* by tid, with the common one first */
	char *text;
} made;

static int open_output(struct ktrace_strace *strace, pid_t tid)
{
	return made.outputs[tid] = memfd_create("output", 0);
}

static int begin(void **state)
{
	made = (__typeof__(made)){ .style = { .wishes.style.string_limit = 32,
					      .statuses = KTRACE_STATUS_ANY,
					      .quiet = KTRACE_QUIET_ATTACH } };
	memset(made.style.wishes.manners, KTRACE_TRACED | KTRACE_VERBOSE | KTRACE_ABBREVIATED,
	       sizeof(made.style.wishes.manners));
	made.strace.style = &made.style;
	made.strace.open_output = open_output;
	made.strace.sink.printer.format = &ktrace_text_format;
	made.strace.sink.printer.writer.fd = open_output(&made.strace, 0);
	return 0;
}

static int end(void **state)
{
	ktrace_strace_free(&made.strace);
	free(made.text);
	return 0;
}

static void choose(unsigned int number)
{
	const struct ktrace_syscall *syscall = ktrace_syscall_get(KTRACE_SYSCALL_NATIVE, number);

	made.entry = (struct ktrace_syscall_site){ syscall, KTRACE_STEP_ENTRY,
						   .words = syscall->arg_count,
						   .arg_count = syscall->arg_count };
	made.exit = (struct ktrace_syscall_site){ syscall, KTRACE_STEP_EXIT, .words = 1 };
}

static void take(const struct ktrace_syscall_site *site, uint32_t tid, const void *words,
		 size_t size)
{
	ktrace_strace_take(&made.strace, site,
			   &(struct ktrace_event){ .time = SECOND,
						   .task = &(struct ktrace_task_name){ tid, tid },
						   .words = words,
						   .word_count = size / sizeof(uint64_t) });
}

static void take_word(const struct ktrace_syscall_site *site, uint32_t tid, int64_t word)
{
	take(site, tid, &word, sizeof(word));
}

static void lose_one(void)
{
	ktrace_strace_take_other(&made.strace,
				 &(struct ktrace_call){ .task = &(struct ktrace_task_name){},
							.time = SECOND,
							.lost = 1 });
}

/* What an output has after a flush at time @now. */
static const char *shown(uint32_t tid, uint64_t now)
{
	char *path = ktrace_format("/proc/self/fd/%d", made.outputs[tid]);

	ktrace_strace_flush(&made.strace, now);
	free(made.text);
	assert_int_equal(ktrace_file_read(path, &made.text), 0);
	free(path);
	return made.text;
}

static void send_on_netlink(struct nlmsghdr message, const char *protocol_name)
{
	struct {
		uint64_t args[6], file_tag;
		struct ktrace_field file_field;
		struct ktrace_file file;
		uint64_t message_tag;
		struct ktrace_field message_field;
		struct nlmsghdr message;
	} record = { { SOCKET, BUFFER, sizeof(message) },
		     SOCKET,
		     { sizeof(record.file), KTRACE_FIELD_FILE },
		     { .inode = 9, .family = AF_NETLINK },
		     BUFFER,
		     { sizeof(message) },
		     message };

	memcpy(record.file.protocol_name, protocol_name, strlen(protocol_name));
	choose(SYS_sendto);
	take(&made.entry, 1, &record, sizeof(record));
	take_word(&made.exit, 1, sizeof(message));
}

static void a_netlink_message_of_no_length_shows_once(void **state)
{
	send_on_netlink((struct nlmsghdr){ .nlmsg_type = NLMSG_NOOP }, "NETLINK");
	assert_string_equal(shown(0, SECOND),
			    "sendto(3, {nlmsg_len=0, nlmsg_type=NLMSG_NOOP, nlmsg_flags=0, "
			    "nlmsg_seq=0, nlmsg_pid=0}, 16, 0, NULL, 0) = 16\n");
}

static void a_protocol_name_has_no_control_bytes(void **state)
{
	made.style.wishes.style.fd_details = KTRACE_FD_SOCKET;
	send_on_netlink((struct nlmsghdr){ .nlmsg_len = NLMSG_HDRLEN }, "NET\033[2J");
	assert_non_null(strstr(shown(0, SECOND), "sendto(3<NET:[9]>, "));
}

static void each_output_is_flushed_whenever_it_has_more(void **state)
{
	made.style.is_separate = true;
	choose(SYS_close);
	take_word(&made.entry, 1, 4);
	take_word(&made.entry, 2, 5);
	assert_string_equal(shown(1, SECOND), "close(4");
	take_word(&made.exit, 1, -EINTR);
	assert_string_equal(shown(1, SECOND), "close(4");
	assert_string_equal(shown(1, 2 * SECOND),
			    "close(4) = -1 EINTR (Interrupted system call)\n");
	assert_string_equal(shown(2, 2 * SECOND), "close(5");
	lose_one();
	assert_string_equal(shown(2, 2 * SECOND), "close(5 <unfinished ...>\n");
	take_word(&made.entry, 2, 6);
	lose_one();
	assert_string_equal(shown(2, 2 * SECOND),
			    "close(5 <unfinished ...>\nclose(6 <unfinished ...>\n");
}

static void a_thread_that_execs_goes_on_as_its_leader(void **state)
{
	struct ktrace_syscall_site exec = { NULL, KTRACE_STEP_TASK, KTRACE_TASK_EXEC, .words = 3 };
	const uint64_t took_over[] = { 1, 1, true };

	made.style.prefix = KTRACE_PREFIX_COLUMN;
	ktrace_strace_adopt(&made.strace, &(struct ktrace_task_name){ .pid = 1, .tid = 2 }, false);
	choose(SYS_close);
	take_word(&made.entry, 1, 4);
	take(&exec, 1, took_over, sizeof(took_over));
	take_word(&made.entry, 1, 5);
	take_word(&made.exit, 1, 0);
	assert_string_equal(shown(0, SECOND), "1     close(4 <unfinished ...>\n"
					      "1     +++ superseded by execve in pid 2 +++\n"
					      "1     close(5) = 0\n");
	assert_int_equal(made.strace.tasks.count, 1);
}

/* The CPU time of rounds that each have a call that is held back, a flush and a loss. */
static uint64_t time_rounds(uint32_t tid)
{
	uint64_t start = ktrace_clock_read(CLOCK_THREAD_CPUTIME_ID);

	for (int round = 0; round < 1000; round++) {
		take_word(&made.entry, tid, 4);
		take_word(&made.exit, tid, -EINTR);
		assert_true(ktrace_strace_flush(&made.strace, SECOND) > 0);
		lose_one();
	}
	return ktrace_clock_read(CLOCK_THREAD_CPUTIME_ID) - start;
}

static void tasks_that_sleep_cost_nothing(void **state)
{
	const uint32_t tasks = 30000;
	uint64_t alone;

	choose(SYS_close);
	alone = time_rounds(1);
	for (uint32_t tid = 1; tid <= tasks; tid++)
		take_word(&made.entry, tid, tid);
	for (uint32_t tid = 1; tid <= tasks; tid++)
		take_word(&made.exit, tid, 0);
	lose_one();
	ktrace_strace_flush(&made.strace, SECOND);
	assert_in_range(time_rounds(tasks), 0, 20 * alone);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(a_netlink_message_of_no_length_shows_once, begin,
						end),
		cmocka_unit_test_setup_teardown(a_protocol_name_has_no_control_bytes, begin, end),
		cmocka_unit_test_setup_teardown(each_output_is_flushed_whenever_it_has_more, begin,
						end),
		cmocka_unit_test_setup_teardown(a_thread_that_execs_goes_on_as_its_leader, begin,
						end),
		cmocka_unit_test_setup_teardown(tasks_that_sleep_cost_nothing, begin, end),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
