// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/probe_name.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "libktrace/libktrace.h"
#include "unit.h"

/* Each case gives the provider, file, module and pattern, and then what numbers it has. */
static void expect_parts(const char *const cases[][2], size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct ktrace_probe_name name;
		char parts[256], *at = parts;

		if (ktrace_probe_name_parse(&name, cases[i][0]))
			fail_msg("%s: %s", cases[i][0], ktrace_error());
		at += sprintf(at, "%s|%s|%s|%s", name.provider, name.file ?: "", name.module ?: "",
			      name.pattern);
		if (name.kind == KTRACE_PROBE_SYSCALL_ENTRY)
			at += sprintf(at, " entry");
		if (name.has_offset)
			at += sprintf(at, " offset %u", name.offset);
		if (name.line)
			at += sprintf(at, " line %u", name.line);
		if (name.pid)
			at += sprintf(at, " pid %d", name.pid);
		if (name.period)
			sprintf(at, " every %lu", name.period);
		assert_string_equal(parts, cases[i][1]);
		ktrace_probe_name_free(&name);
	}
}

static void bpftrace_names_parse(void **state)
{
	static const char *const cases[][2] = {
		{ "k:nf-nat:nf_*+0x1f", "kprobe||nf_nat|nf_* offset 31" },
		{ "kprobe:f+010", "kprobe|||f offset 10" },
		{ "kprobe:fs/open.c:12", "kprobe|||fs/open.c line 12" },
		{ "fentry:vmlinux:vfs_read", "kfunc||vmlinux|vfs_read" },
		{ "fexit:vfs_read", "kretfunc|||vfs_read" },
		{ "syscall:write", "syscall|||write" },
		{ "t:sched:sched_*", "tracepoint||sched|sched_*" },
		{ "tracepoint:*", "tracepoint|||*" },
		{ "rt:vmlinux:sched_switch", "rawtracepoint|||sched_switch" },
		{ "profile:hz:99", "profile|||hz:99 every 10101010" },
		{ "i:ms:250", "interval|||ms:250 every 250000000" },
		{ "interval:2s", "interval|||2s every 2000000000" },
		{ "u:libc:malloc+4", "uprobe|libc||malloc offset 4" },
		{ "uprobe:./a:main.c:7", "uprobe|./a||main.c line 7" },
		{ "uprobe:./a:ns::T::operator+", "uprobe|./a||ns::T::operator+" },
		{ "uprobe:\"/a:b\":cpp:\"f(int)\"+3", "uprobe|/a:b||f(int) offset 3" },
		{ "ur:/bin/bash:readline", "uretprobe|/bin/bash||readline" },
		{ "usdt:./a:tick", "usdt|./a||tick" },
		{ "usdt::python:gc__*", "usdt||python|gc__*" },
	};

	expect_parts(cases, ARRAY_SIZE(cases));
}

static void dtrace_names_parse(void **state)
{
	static const char *const cases[][2] = {
		{ "syscall::write:entry", "syscall|||write entry" },
		{ "syscall:::return", "syscall|||*" },
		{ "syscall::open*:", "syscall|||open*" },
		{ "fbt::vfs_read:return", "kretprobe|||vfs_read" },
		{ "fbt:ext4::entry", "kprobe||ext4|*" },
		{ "pid$target:libc:malloc:entry", "uprobe|libc||malloc" },
		{ "pid42:a.out:main:return", "uretprobe|||main pid 42" },
		{ "pid$target::f:1a", "uprobe|*||f offset 26" },
		{ "python$target:::function-entry", "usdt|*|python|function__entry" },
		{ "profile-99", "profile|||hz:99 every 10101010" },
		{ "profile:::tick-1s", "interval|||s:1 every 1000000000" },
		{ "tick-10msec", "interval|||msec:10 every 10000000" },
	};

	expect_parts(cases, ARRAY_SIZE(cases));
}

static void systemtap_names_parse(void **state)
{
	static const char *const cases[][2] = {
		{ "kernel.function(\"f\").return", "kretprobe||vmlinux|f" },
		{ "kernel.statement(\"*@file.c:12\")", "kprobe|||file.c line 12" },
		{ "kernel.trace(\"sched_switch\")", "tracepoint||*|sched_switch" },
		{ "module(\"ext4\").function(\"ext4_*\").call", "kprobe||ext4|ext4_*" },
		{ "syscall.write", "syscall|||write entry" },
		{ "syscall.*.return", "syscall|||*" },
		{ "process(\"/bin/ls\").function(\"main\")", "uprobe|/bin/ls||main" },
		{ "process(\"a\").statement(\"*@a.c:3\")", "uprobe|a||a.c line 3" },
		{ "process(\"a\").provider(\"p\").mark(\"m\")", "usdt|a|p|m" },
		{ "timer.s(1)", "interval|||s:1 every 1000000000" },
	};

	expect_parts(cases, ARRAY_SIZE(cases));
}

static void bad_names_are_explained(void **state)
{
	static const char *const cases[][2] = {
		{ "vfs_read", "a probe is kprobe:" },
		{ "kprob:f", "did you mean kprobe" },
		{ "kprobe:", "a probe is kprobe:[MODULE:]" },
		{ "kprobe:a:b:c", "a probe is" },
		{ "kprobe:\"a:b\"", "a probe is" },
		{ "kprobe::f", "a module's name" },
		{ "kprobe:f+", "not an offset" },
		{ "kprobe:f+-1", "not an offset" },
		{ "kprobe:f+0x100000000", "not an offset" },
		{ "kretprobe:f+4", "only a kprobe" },
		{ "syscall:a:b", "syscall:NAME:entry" },
		{ "tracepoint:sched", "tracepoint:GROUP:NAME" },
		{ "profile:hz:0", "period is from" },
		{ "profile:hz:1000000", "period is from" },
		{ "interval:s:99999999999999", "period is from" },
		{ "interval:days:1", "as the unit" },
		{ "uprobe:libc", "uprobe:FILE:FUNCTION" },
		{ "usdt:a:b:c:d", "usdt:FILE:" },
		{ "w:0x10:8:rw", "watchpoint probes are not supported" },
		{ "kernel.function(\"f@a.c\")", "not supported" },
	};
	struct ktrace_probe_name name;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		if (ktrace_probe_name_parse(&name, cases[i][0]) >= 0 ||
		    !strstr(ktrace_error(), cases[i][1]))
			fail_msg("%s: %s", cases[i][0], ktrace_error());
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(bpftrace_names_parse),
		cmocka_unit_test(dtrace_names_parse),
		cmocka_unit_test(systemtap_names_parse),
		cmocka_unit_test(bad_names_are_explained),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
