// SPDX-License-Identifier: GPL-2.0-only
/*
 * Writes a recording of made-up syscalls to standard output, longer than an
 * emulated guest could make one. Every thousand come from a new process.
 *
 *	events COUNT
 */
#include <err.h>
#include <unistd.h>

#include "recording/recorder.h"

int main(int argc, char **argv)
{
	static const struct ktrace_label label = { KTRACE_FIRST_SITE, KTRACE_PROBE_SYSCALL,
						   "syscall:*",	      "read",
						   .arg_count = 3,    .word_count = 5 };
	static struct ktrace_recorder recorder = { STDOUT_FILENO };
	struct ktrace_task_name task = { .comm = "load" };
	struct ktrace_stream stream = {};
	uint64_t count, time = 0;

	if (argc != 2)
		errx(2, "usage: events COUNT");
	count = strtoull(argv[1], NULL, 10);
	ktrace_recorder_begin(&recorder, &(struct ktrace_recording_head){
						 .machine = "x86_64", .ticks_per_second = 1e9 });
	ktrace_stream_add_label(&stream, &label);
	ktrace_recorder_define(&recorder, &stream, label.site);
	for (uint64_t i = 0; i < count; i++) {
		uint64_t words[] = { i % 4096, i % 997, 3, 0x7ffc12345678, 4096 };

		task.pid = task.tid = 1 + i / 1000;
		time += 1000;
		ktrace_recorder_put(&recorder, &(struct ktrace_event){ time, label.site, 0, &task,
								       words, ARRAY_SIZE(words) });
	}
	ktrace_recorder_flush(&recorder, &(struct ktrace_recording_tail){ time });
	return !!recorder.error;
}
