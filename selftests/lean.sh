#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# For the lean guest: each feature that its kernel lacks is named, and the rest works.
. selftests/guest.sh

CALLS=(perl -e 'getppid for 1..100')

expect_refusal() {
	expect_status 2 ktrace probe "$1" -- true
	expect_in "$work/err" "$2"
}

test_status_names_what_is_lacking() {
	expect_status 0 ktrace status --json
	expect_equal '["btf","ftrace","kprobes","uprobes"]' "$(query 'map(select(.grade != "ok").name) | sort')"
}

test_probes_that_need_more_are_refused_with_the_option() {
	cp /bin/true "$(ldd /bin/true | awk '/libc.so/ { print $3 }')" "$work"
	expect_refusal kprobe:vfs_read 'lacks CONFIG_DYNAMIC_FTRACE'
	expect_refusal kretprobe:vfs_read 'lacks CONFIG_DYNAMIC_FTRACE'
	expect_refusal kprobe:vfs_read+4 'lacks CONFIG_DYNAMIC_FTRACE'
	expect_refusal "uprobe:$work/libc.so.6:getppid" 'lacks CONFIG_UPROBES'
	expect_refusal tracepoint:syscalls:sys_enter_getppid 'lacks CONFIG_FTRACE_SYSCALLS; syscall:NAME works'
	expect_status 1 ktrace run -e 'kprobe:vfs_read { @ = count() }'
	expect_in "$work/err" 'lacks CONFIG_DYNAMIC_FTRACE'
}

test_syscalls_tracepoints_and_timers_work() {
	expect_status 0 ktrace probe --json syscall:getppid tracepoint:sched:sched_process_exec \
		rawtracepoint:sched_process_exit profile:hz:997 -- "${CALLS[@]}"
	expect_accounts_add_up
	expect_equal '[100,1,1,true]' "$(query 'map(select(.type == "summary").hits) | .[3] |= . > 0')"
	expect_in "$work/out" 'sched_process_exec.*/perl'
}

test_strace_scripts_and_recordings_work() {
	expect_status 0 ktrace strace -y -e trace=read cat /proc/version
	expect_in "$work/err" '^read\(3</proc/version>, "Linux version'
	expect_status 0 ktrace run -e 'tracepoint:sched:sched_process_exec { @[str(args.filename)] = count() }' \
		-c /bin/true
	expect_in "$work/out" '^@\[/bin/true\]: 1$'
	expect_status 0 ktrace record -o "$work/recording" syscall:getppid -- "${CALLS[@]}"
	expect_equal 100 "$(ktrace report "$work/recording" | grep -c 'getppid(')"
}

run_tests "$@"
