// SPDX-License-Identifier: GPL-2.0-only
/* Recordings of made-up events, and what a report makes of them. */
#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "recording/recorder.h"
#include "session/report.h"
#include "unit.h"

#define SECOND 1000000000ULL

enum {
	MOUNT = KTRACE_FIRST_SITE,
	PARSE,
	LOOKUP,
	CHECK,
	CLEAN,
	SITES
};

static struct {
	struct ktrace_recorder recorder;
	struct ktrace_stream stream;
	struct ktrace_task_name task;
	uint64_t time, entered[16][8];
	char input[32], output[32];
	char *text, *messages;
} made;

static void define_sites(void)
{
	static const char *const names[] = { "mount", "parse", "lookup", "check", "clean" };
	static const struct ktrace_prototype with_result = {
		{ KTRACE_STYLE_SIGNED, 4 },
		1,
		.parameters = { { "unsigned int flags", { KTRACE_STYLE_UNSIGNED, 4 } } }
	};
	static const struct ktrace_prototype without = { { KTRACE_STYLE_NONE } };

	for (uint32_t site = MOUNT; site < SITES; site++) {
		const struct ktrace_prototype *prototype = site == CLEAN ? &without : &with_result;
		struct ktrace_label label = { site,
					      KTRACE_PROBE_ENTRY,
					      "under:mount",
					      names[site - MOUNT],
					      .prototype = prototype,
					      .arg_count = prototype->count,
					      .word_count = 1 + prototype->count,
					      .is_paired = true,
					      .in_graph = true };

		ktrace_stream_add_label(&made.stream, &label);
		ktrace_recorder_define(&made.recorder, &made.stream, site);
	}
}

static int begin(void **state)
{
	made = (__typeof__(made)){ .task = { 7, 7, .comm = "sh" }, .time = SECOND };
	made.recorder.fd = memfd_create("recording", 0);
	sprintf(made.input, "/proc/self/fd/%d", made.recorder.fd);
	sprintf(made.output, "/proc/self/fd/%d", memfd_create("report", 0));
	ktrace_recorder_begin(&made.recorder,
			      &(struct ktrace_recording_head){ "test", .machine = "x86_64",
							       .ticks_per_second = SECOND,
							       .began = SECOND, .is_graph = true });
	define_sites();
	return 0;
}

/* Each event comes a microsecond after the last. */
static void put(uint32_t site, const uint64_t *words, size_t count)
{
	made.time += 1000;
	ktrace_recorder_put(&made.recorder,
			    &(struct ktrace_event){ made.time, site, 0, &made.task, words, count });
}

static void enter(uint32_t site, uint64_t position)
{
	put(site, (uint64_t[]){ position, 5 }, 2);
	made.entered[made.task.tid][position & KTRACE_GRAPH_DEPTH] = made.time;
}

static void leave(uint32_t site, uint64_t depth, int value)
{
	uint64_t duration = made.time + 1000 - made.entered[made.task.tid][depth];

	put(site, (uint64_t[]){ depth | KTRACE_GRAPH_RETURN, (uint32_t)value, duration }, 3);
}

static void leaf(uint32_t site, uint64_t depth, int value)
{
	enter(site, depth);
	leave(site, depth, value);
}

static void end(void)
{
	ktrace_recorder_flush(&made.recorder, &(struct ktrace_recording_tail){ made.time });
}

/* Leaves the report in made.text, and what it told the user in made.messages. */
static int report(struct ktrace_report_options options)
{
	FILE *kept = stderr;
	size_t size;
	int result;

	free(made.text);
	free(made.messages);
	options.input = made.input;
	options.output = made.output;
	assert_int_equal(truncate(made.output, 0), 0);
	stderr = open_memstream(&made.messages, &size);
	result = ktrace_report(&options);
	fclose(stderr);
	stderr = kept;
	assert_int_equal(ktrace_file_read(made.output, &made.text), 0);
	return result;
}

#define REPORT(...) report((struct ktrace_report_options){ __VA_ARGS__ })
#define EXPECT(expected, ...)                             \
	do {                                              \
		assert_int_equal(REPORT(__VA_ARGS__), 0); \
		assert_string_equal(made.text, expected); \
	} while (0)

static size_t count_of(const char *text)
{
	size_t count = 0;

	for (const char *at = made.text; (at = strchr(at, '{')); at++)
		count += !strncmp(at + 1, text, strlen(text));
	return count;
}

/* The first EINVAL is dealt with, and the cleaning up fails too. */
static void fail_to_mount(void)
{
	enter(MOUNT, 0);
	enter(LOOKUP, 1);
	leaf(CHECK, 2, -EINVAL);
	leave(LOOKUP, 1, 0);
	enter(PARSE, 1);
	enter(CHECK, 2 | KTRACE_GRAPH_TAIL);
	made.time += 50000;
	leave(CHECK, 2, -EINVAL);
	leave(PARSE, 1, -EINVAL);
	leaf(LOOKUP, 1, -ENOENT);
	leaf(CLEAN, 1, -EINVAL);
	leave(MOUNT, 0, -EINVAL);
}

static void calls_make_a_tree(void **state)
{
	fail_to_mount();
	end();
	EXPECT("# sh 7 on CPU 0 at 1.000001000\n"
	       "                | mount(flags=5) {\n"
	       "                |   lookup(flags=5) {\n"
	       "       1.000 us |     check(flags=5) = -22 EINVAL\n"
	       "       3.000 us |   } = 0  /* lookup */\n"
	       "                |   parse(flags=5) {\n"
	       "      51.000 us |     [tail call] check(flags=5) = -22 EINVAL\n"
	       "      53.000 us |   } = -22 EINVAL  /* parse */\n"
	       "       1.000 us |   lookup(flags=5) = -2 ENOENT\n"
	       "       1.000 us |   clean()\n"
	       "      63.000 us | } = -22 EINVAL  /* mount */\n");
	EXPECT("sh;mount 5000\n"
	       "sh;mount;clean 1000\n"
	       "sh;mount;lookup 3000\n"
	       "sh;mount;lookup;check 1000\n"
	       "sh;mount;parse 2000\n"
	       "sh;mount;parse;check 51000\n",
	       .form = KTRACE_FORM_FOLDED);
}

static void limits_prune_the_tree(void **state)
{
	fail_to_mount();
	end();
	EXPECT("# sh 7 on CPU 0 at 1.000001000\n"
	       "                | mount(flags=5) {\n"
	       "      53.000 us |   parse(flags=5) = -22 EINVAL\n"
	       "      63.000 us | } = -22 EINVAL  /* mount */\n",
	       .limits = { .depth = 2, .min_duration = 3001 });
	EXPECT("", .limits.min_duration = 63001);
}

static void an_errno_is_followed_to_its_origin(void **state)
{
	fail_to_mount();
	end();
	EXPECT("# sh 7 on CPU 0 at 1.000001000\n"
	       "                | mount(flags=5) {\n"
	       "       1.000 us |     check(flags=5) = -22 EINVAL\n"
	       "                |   parse(flags=5) {\n"
	       "      51.000 us |     [tail call] check(flags=5) = -22 EINVAL  <-- first returned here\n"
	       "      53.000 us |   } = -22 EINVAL  /* parse */\n"
	       "       1.000 us |   lookup(flags=5) = -2 ENOENT\n"
	       "      63.000 us | } = -22 EINVAL  /* mount */\n"
	       "# EINVAL was first returned by check\n",
	       .limits.errors_only = true);
	assert_int_equal(REPORT(.form = KTRACE_FORM_JSON, .limits = { 1, .errors_only = true }), 0);
	assert_int_equal(count_of(""), 2);
	assert_non_null(
		strstr(made.text, "\"ret\":-22,\"duration\":63000,\"origin\":\"check\"}\n"));
}

static void threads_have_their_own_trees_and_a_hang_shows(void **state)
{
	enter(MOUNT, 0);
	enter(PARSE, 1);
	made.task.tid = 8;
	leaf(MOUNT, 0, 1);
	made.time += 5 * SECOND;
	leaf(MOUNT, 0, 2);
	made.task.tid = 7;
	leave(PARSE, 1, 0);
	end();
	EXPECT("# sh 7/8 on CPU 0 at 1.000003000\n"
	       "       1.000 us | mount(flags=5) = 1\n"
	       "\n# sh 7 on CPU 0 at 1.000001000\n"
	       "                | mount(flags=5) {\n"
	       "                |   parse(flags=5) {\n"
	       "\n# sh 7/8 on CPU 0 at 6.000005000\n"
	       "       1.000 us | mount(flags=5) = 2\n"
	       "\n# sh 7 on CPU 0 at 6.000007000, continued\n"
	       " 5000005.000 us |   } = 0  /* parse */\n"
	       "                | } <unfinished>  /* mount */\n");
}

static void no_return_is_paired_across_a_loss(void **state)
{
	enter(MOUNT, 0);
	put(KTRACE_NOTICE_LOST, (uint64_t[]){ 2 }, 1);
	leave(MOUNT, 0, 0);
	end();
	EXPECT("# sh 7 on CPU 0 at 1.000001000\n"
	       "                | mount(flags=5) <unfinished>\n"
	       "1.000002000 --- lost 2 events on CPU 0 ---\n"
	       "\n# sh 7 on CPU 0 at 1.000003000, continued\n"
	       "       2.000 us | mount returned 0 <0.000002000>\n");
}

static void a_tree_too_large_to_hold_is_whole(void **state)
{
	size_t lines = 0;

	enter(MOUNT, 0);
	for (int i = 0; i < 100000; i++)
		leaf(CHECK, 1, i % 2 ? -EIO : 0);
	leave(MOUNT, 0, -EIO);
	end();
	assert_int_equal(REPORT(.limits.errors_only = true), 0);
	for (const char *at = made.text; (at = strchr(at, '\n')); at++)
		lines++;
	assert_int_equal(lines, 50000 + 4);
	assert_non_null(strstr(made.text, "/* mount */\n# EIO was first returned by check\n"));
}

static void many_threads_each_find_their_own_call(void **state)
{
	const uint32_t threads = 20000;

	for (made.task.tid = 1; made.task.tid <= threads; made.task.tid++)
		put(MOUNT, (uint64_t[]){ 0, 5 }, 2);
	for (made.task.tid = 1; made.task.tid <= threads; made.task.tid += 2)
		put(MOUNT, (uint64_t[]){ KTRACE_GRAPH_RETURN, 0, 3 }, 3);
	end();
	EXPECT("sh;mount 30000\n", .form = KTRACE_FORM_FOLDED);
	assert_int_equal(REPORT(.form = KTRACE_FORM_PERFETTO), 0);
	assert_int_equal(count_of("\"cpu\":0,\"unfinished\""), threads / 2);
}

static void a_tid_that_is_used_again_has_its_new_process(void **state)
{
	made.task.tid = 9;
	leaf(MOUNT, 0, 1);
	made.task.pid = 8;
	leaf(MOUNT, 0, 2);
	end();
	assert_int_equal(REPORT(.form = KTRACE_FORM_PERFETTO), 0);
	assert_non_null(strstr(made.text, "\"dur\":1.000,\"pid\":7,\"tid\":9,"));
	assert_non_null(strstr(made.text, "\"dur\":1.000,\"pid\":8,\"tid\":9,"));
}

static void a_flight_recorder_keeps_the_newest(void **state)
{
	const size_t window = 64 << 10, calls = 50000;
	unsigned long dropped;

	made.recorder.window = window;
	for (size_t i = 0; i < calls; i++)
		leaf(MOUNT, 0, (int)i);
	assert_true(lseek(made.recorder.fd, 0, SEEK_CUR) < 200);
	end();
	assert_in_range(made.recorder.bytes, window * 15 / 16, window + 4096);
	assert_int_equal(REPORT(.form = KTRACE_FORM_JSON), 0);
	assert_int_equal(count_of("\"type\":\"dropped\""), 1);
	dropped = strtoul(strstr(made.text, "\"count\":") + strlen("\"count\":"), NULL, 10);
	assert_int_equal(dropped + count_of("") - 1, 2 * calls);
	assert_non_null(strstr(made.text, "\"comm\":\"sh\",\"depth\":0,\"ret\":49999,"));
}

/* Returns the file's size. Its first block of events ends at *@first. */
static off_t write_two_blocks(off_t *first)
{
	leaf(MOUNT, 0, 1);
	ktrace_recorder_flush(&made.recorder, NULL);
	*first = (off_t)made.recorder.bytes;
	leaf(MOUNT, 0, 2);
	end();
	return (off_t)made.recorder.bytes;
}

static void a_file_cut_anywhere_opens_to_its_last_whole_block(void **state)
{
	off_t head = (off_t)made.recorder.bytes, first, size = write_two_blocks(&first);
	off_t second =
		size - (off_t)(sizeof(struct ktrace_block) + strlen("{\"ended\":1000004000}"));

	assert_int_equal(REPORT(), 0);
	assert_string_equal(made.messages, "");
	while (size--) {
		assert_int_equal(ftruncate(made.recorder.fd, size), 0);
		assert_int_equal(REPORT(.form = KTRACE_FORM_JSON), size < head ? -ENODATA : 0);
		assert_int_equal(count_of(""), size < first ? 0 : size < second ? 2 : 4);
		assert_non_null(strstr(size < head ? ktrace_error() : made.messages,
				       size ? "cut short" : "empty"));
	}
}

static void a_change_to_any_byte_is_noticed(void **state)
{
	off_t first, size = write_two_blocks(&first);

	for (off_t at = 0; at < size; at++) {
		char byte;

		assert_int_equal(pread(made.recorder.fd, &byte, 1, at), 1);
		assert_int_equal(pwrite(made.recorder.fd, &(char){ byte ^ 4 }, 1, at), 1);
		assert_true(REPORT(.form = KTRACE_FORM_JSON) < 0);
		assert_non_null(strstr(ktrace_error(), at < 8 ? "not a recording" : "damaged"));
		assert_true(at < first ? !count_of("") : count_of("") >= 2);
		assert_int_equal(pwrite(made.recorder.fd, &byte, 1, at), 1);
	}
}

static void later_additions_are_passed_over_or_named(void **state)
{
	static const char label[] =
		"{\"site\":99,\"kind\":\"entry\",\"name\":\"new\",\"later\":[1]}";

	ktrace_block_add(&made.recorder.notes, "note", "abc", 3);
	ktrace_block_add(&made.recorder.notes, KTRACE_BLOCK_LABEL, label, strlen(label));
	put(9, (uint64_t[]){ 1, 2, 3 }, 3);
	put(99, (uint64_t[]){ 1 }, 1);
	end();
	EXPECT("# sh 7 on CPU 0 at 1.000002000, continued\n                | new()\n");

	ktrace_block_add(&made.recorder.notes, "MUST", "abc", 3);
	end();
	assert_int_equal(REPORT(), -EPROTONOSUPPORT);
	assert_non_null(strstr(ktrace_error(), "'MUST' is not known: it takes a later ktrace"));
}

static void a_call_with_fields_is_refused(void **state)
{
	static const char label[] =
		"{\"site\":99,\"kind\":\"entry\",\"paired\":true,\"words\":100,\"fields\":"
		"[{\"shape\":\"array\",\"type\":{\"style\":\"signed\",\"size\":1}}]}";

	ktrace_block_add(&made.recorder.notes, KTRACE_BLOCK_LABEL, label, strlen(label));
	put(99, (uint64_t[100]){}, 100);
	end();
	assert_int_equal(REPORT(), -EBADMSG);
	assert_non_null(strstr(ktrace_error(), "site 99 is described wrongly"));
}

static void an_event_can_be_larger_than_a_block(void **state)
{
	size_t count = KTRACE_MAX_CAPTURE_BYTES / sizeof(uint64_t);
	uint64_t *words = ktrace_calloc(count, sizeof(*words));

	leaf(MOUNT, 0, 1);
	put(CHECK, words, count);
	leaf(MOUNT, 0, 2);
	end();
	free(words);
	assert_int_equal(REPORT(.form = KTRACE_FORM_JSON), 0);
	assert_int_equal(count_of(""), 5);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(calls_make_a_tree, begin),
		cmocka_unit_test_setup(limits_prune_the_tree, begin),
		cmocka_unit_test_setup(an_errno_is_followed_to_its_origin, begin),
		cmocka_unit_test_setup(threads_have_their_own_trees_and_a_hang_shows, begin),
		cmocka_unit_test_setup(no_return_is_paired_across_a_loss, begin),
		cmocka_unit_test_setup(a_tree_too_large_to_hold_is_whole, begin),
		cmocka_unit_test_setup(many_threads_each_find_their_own_call, begin),
		cmocka_unit_test_setup(a_tid_that_is_used_again_has_its_new_process, begin),
		cmocka_unit_test_setup(a_flight_recorder_keeps_the_newest, begin),
		cmocka_unit_test_setup(a_file_cut_anywhere_opens_to_its_last_whole_block, begin),
		cmocka_unit_test_setup(a_change_to_any_byte_is_noticed, begin),
		cmocka_unit_test_setup(later_additions_are_passed_over_or_named, begin),
		cmocka_unit_test_setup(a_call_with_fields_is_refused, begin),
		cmocka_unit_test_setup(an_event_can_be_larger_than_a_block, begin),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
