#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Nothing that happens to a tracer, the module or the machine does harm.
# A kernel warning or a leak fails the whole run, so these need not look for one.
. selftests/guest.sh

NMI=$((1 << 41))

churn() {
	while [[ ! -e $work/enough ]]; do
		ls -R /sys/module/ktrace /proc/self/ >/dev/null 2>&1 || true
	done
}

are_asleep() {
	[[ $(fixture SLEEPERS) == "$1" ]]
}

test_kill_9_under_load_leaves_nothing() {
	local load delay

	churn &
	load=$!
	for delay in 0.1 0.4 0.7 1 1.5 2; do
		ktrace probe -b 16K -o /dev/null 'syscall:*' 'kprobe:vfs_*' 'kretprobe:vfs_rea*' \
			kprobe:fixture_target+0 -p "$load" 2>/dev/null &
		sleep "$delay"
		kill -9 $!
		wait $! || true
	done
	touch "$work/enough"
	wait
	eventually module_is_free
	# On arm64 the fixture has a kprobe of its own.
	expect_equal "" "$(sed /fixture_nmi_send/d /sys/kernel/{tracing/enabled_functions,debug/kprobes/list})"
}

has_stopped_child() {
	grep -qs "^[0-9]* (ktrace) T $1 " /proc/[0-9]*/stat
}

test_kill_9_before_the_start_lets_the_command_go() {
	# Nobody reads this, so ktrace gets no further than to open it.
	mkfifo "$work/unread"
	ktrace probe -o "$work/unread" syscall:kill -- touch "$work/ran" &
	eventually has_stopped_child $!
	kill -9 $!
	eventually test -e "$work/ran"
}

test_rmmod_is_refused_while_in_use_and_clean_after() {
	start_probe 'syscall:*' kretprobe:fixture_sleep
	fixture SLEEP 9 >"$work/slept" &
	eventually are_asleep 1
	expect_status 1 rmmod ktrace
	kill -9 "$tracer"
	eventually module_is_free
	rmmod ktrace

	# The sleeper returns through a frame of a module that is gone.
	fixture WAKE
	wait $!
	expect_equal 9 "$(<"$work/slept")"
	expect_status 1 ktrace status
	expect_in "$work/out" 'not loaded'
	expect_status 2 ktrace probe syscall:kill -- true
	expect_in "$work/err" 'not loaded; run .*modprobe ktrace'
	insmod "$KTRACE_MODULES/ktrace.ko"
}

test_rmmod_races_with_sessions() {
	for _ in {1..12}; do
		ktrace probe -b 4K -o /dev/null 'syscall:*' -- ls -R /proc/self/ >/dev/null 2>&1 || true
	done &
	while kill -0 $! 2>/dev/null; do
		if rmmod ktrace 2>/dev/null; then
			insmod "$KTRACE_MODULES/ktrace.ko"
			sleep 0.3
		fi
	done
	expect_status 0 ktrace probe --json syscall:exit_group -- true
	expect_equal 1 "$(summary syscall:exit_group .hits)"
}

test_cpu_that_comes_online_is_traced() {
	local online=/sys/devices/system/cpu/cpu1/online

	[[ -e $online ]] || skip "needs a second CPU"
	echo 0 >"$online"
	start_probe kprobe:fixture_target kretprobe:fixture_target 'kprobe:cpuhp_*' 'kretprobe:*cpu_starting'
	for _ in 1 2; do
		echo 1 >"$online"
		taskset -c 1 build/selftests/fixture-call CALL 100
		echo 0 >"$online"
	done
	echo 1 >"$online"
	stop_probe
	expect_accounts_add_up
	expect_equal '[400,[1]]' "$(query 'map(select(.name == "fixture_target").cpu) | [length, unique]')"
}

test_locks_wakeups_and_nmis_are_probed_or_refused_by_name() {
	local probes=() pattern

	# On arm64, the spin locks cannot be traced.
	for pattern in "$(by_arch '_raw_spin_lock*' 'mutex_lock*')" try_to_wake_up '*nmi*' '__wake_up*'; do
		probes+=("kprobe:$pattern" "kretprobe:$pattern")
	done
	# The return path is on the blacklist, and 6.12 cannot trace it at all.
	expect_status 2 ktrace probe "kretprobe:$(by_arch rethook_recycle kprobe_busy_end)" -- true
	expect_in "$work/err" ' is (notrace|on the kprobe blacklist)'

	start_probe -b 64K "${probes[@]}"
	fixture START_STORM "$NMI"
	sleep 0.2
	fixture STOP_STORM
	stop_probe
	expect_accounts_add_up
	expect_in "$work/err" 'kretprobe:\*nmi\*: skipped [0-9]+ of [0-9]+ functions: .*(notrace|blacklist)'
	for pattern in "${probes[@]:0:5}"; do
		expect_equal true "$(summary "$pattern" '.hits > 0')"
	done
}

# On a kernel that checks RCU, the return path itself calls some of these.
test_rcu_s_own_functions_are_probed_or_refused() {
	expect_status 0 ktrace probe --json --count 'kretprobe:*rcu_read_*' 'kprobe:rcu_read_*' -- true
	expect_equal true "$(summary 'kretprobe:*rcu_read_*' '.hits > 0')"
}

test_return_without_a_frame_is_missed_and_told() {
	local sleepers=()

	reload_module return_frames=3
	start_probe kprobe:fixture_sleep kretprobe:fixture_sleep
	for _ in {1..5}; do
		fixture SLEEP &
		sleepers+=($!)
	done
	eventually are_asleep 5
	fixture WAKE
	wait "${sleepers[@]}"
	stop_probe
	reload_module
	expect_equal 5 "$(summary kprobe:fixture_sleep .hits)"
	expect_equal '[3,2,0]' "$(summary kretprobe:fixture_sleep '[.hits, .missed, .unfinished]')"
	expect_in "$work/err" 'missed 2 calls: no return frame was free; .*return_frames='
}

test_ftrace_cannot_be_switched_off_under_a_trace() {
	start_probe kprobe:fixture_target
	(echo 0 >/proc/sys/kernel/ftrace_enabled) && fail "it was switched off"
	fixture CALL 4
	stop_probe
	expect_equal 4 "$(summary kprobe:fixture_target .hits)"
}

test_other_tracers_share_a_function() {
	local tracing=/sys/kernel/tracing

	echo 'r:ktrace_selftest fixture_target' >>$tracing/kprobe_events
	echo 1 >$tracing/events/kprobes/ktrace_selftest/enable
	expect_status 0 ktrace probe --json --count kprobe:fixture_target kretprobe:fixture_target \
		-- sh -c 'build/selftests/fixture-call CALL 50 >/dev/null'
	grep ktrace_selftest $tracing/kprobe_profile >"$work/theirs"
	echo 0 >$tracing/events/kprobes/ktrace_selftest/enable
	echo '-:ktrace_selftest' >>$tracing/kprobe_events
	expect_equal '[50,50]' "$(query 'map(.hits)')"
	expect_in "$work/theirs" ' 50 +0$'
}

test_default_session_pins_under_8_mib_a_cpu() {
	local cgroup=/sys/fs/cgroup/ktrace_selftest pinned

	echo +memory >/sys/fs/cgroup/cgroup.subtree_control
	mkdir "$cgroup"
	mkfifo "$work/go"
	(echo 0 >"$cgroup/cgroup.procs" && exec ktrace probe -o /dev/null 'syscall:*' kprobe:vfs_read \
		-- sh -c ": >$work/up; : <$work/go") &
	eventually test -e "$work/up"
	# The statistics are brought up to date every two seconds.
	sleep 2.5
	pinned=$(awk '$1 == "kernel" { print int($2 / 1024) }' "$cgroup/memory.stat")
	: >"$work/go"
	wait $!
	eventually rmdir "$cgroup"
	((pinned >= 4096 * $(nproc) && pinned <= 8192 * $(nproc))) || fail "$pinned KiB"
}

run_tests "$@"
