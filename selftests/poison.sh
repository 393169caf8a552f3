#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# No uninitialised kernel byte reaches user space. This boots a guest whose unused
# memory is full of known bytes, and poison-watch.c looks for those.
if [[ ! -e /run/share/settings ]]; then
	KCFLAGS='-Werror -ftrivial-auto-var-init=pattern' scripts/build-module build/modules/poison \
		"$(tools/vm/fetch-kernel 6.1)/build" || exit
	VM_TIMEOUT=1500 VM_APPEND='tsc=reliable clocksource=tsc init_on_alloc=0 page_poison=1 slub_debug=P' \
		exec tools/vm/boot 6.1 "rmmod ktrace && insmod build/modules/poison/ktrace.ko &&
			insmod build/modules/6.1/selftests/fixtures/ktrace_fixture.ko &&
			$0 $* && rmmod ktrace_fixture"
fi
. selftests/guest.sh

# watched STATUS ARGUMENT...
watched() {
	touch "$work/log"
	expect_status "$1" env POISON_LOG="$work/log" LD_PRELOAD="$PWD/build/selftests/poison-watch.so" \
		ktrace "${@:2}"
}

# expect_clean PART...: which must have been searched.
expect_clean() {
	local part

	! grep -m 20 ^poison "$work/log" || fail "the module gave these away"
	for part; do
		expect_in "$work/log" "^searched $part [1-9]"
	done
}

test_memory_is_poisoned_and_poison_is_found() {
	expect_equal 1 "$(</sys/kernel/slab/kmalloc-512/poison)"
	expect_in <(dmesg) 'heap alloc:off'
	watched 0 run -e 'BEGIN { @ = 0x6b6b6b6b + pid * 0; printf("%x", @); exit() }'
	expect_in "$work/log" '^poison 0x6b in ring'
	expect_in "$work/log" '^poison 0x6b in map'
}

test_syscalls_with_their_memory_files_signals_and_stacks() {
	cp build/selftests/strace/calls "$work"
	cd "$work"
	ln -s "$OLDPWD/build" .
	watched 0 strace -f -v -yy -s 333 -o /dev/null ./calls
	watched 0 strace -f -yy --buffer 4K -o /dev/null ./calls
	watched 0 strace -f -k -e trace=execve,kill,exit_group -o /dev/null sh -c '/bin/true; kill -CHLD $$'
	watched 0 strace -c -o /dev/null true
	expect_clean ring waited states reply
}

test_functions_returns_graphs_and_tracepoints() {
	watched 0 probe -o /dev/null kprobe:fixture_target kretprobe:fixture_target 'syscall:*' \
		'tracepoint:sched:sched_process_*' 'tracepoint:signal:*' rawtracepoint:sched_switch \
		profile:hz:99 -- sh -c 'build/selftests/fixture-call CALL 9; /bin/true'
	watched 0 probe -o /dev/null --under fixture_leap 'kprobe:fixture_*' -- \
		build/selftests/fixture-call CALL_BY_TAIL
	expect_clean ring sites reply
}

test_scripts_and_their_maps() {
	# shellcheck disable=SC2016 # the script's own variables
	watched 0 run -c 'ls /proc/self/' -e '
		kprobe:vfs_statx { @start[tid] = nsecs; @names[comm, kstack(5)] = count() }
		kprobe:do_sys_openat2 { $path = str(uptr(arg1)); @last[$path] = comm;
			printf("%s %s %r\n", $path, comm, buf(uptr(arg1), 5)); @gone = *(uint64 *)8 }
		kretprobe:vfs_statx { @times = hist(nsecs - @start[tid]); @least[retval] = min(pid) }'
	expect_clean ring map faults
}

run_tests "$@"
