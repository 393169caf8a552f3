#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# What silences a probe in the middle of a trace is told, by each subcommand.
. selftests/guest.sh

KPROBES=/sys/kernel/debug/kprobes/enabled
FTRACE=/proc/sys/kernel/ftrace_enabled
VISITOR=$KTRACE_MODULES/selftests/fixtures/ktrace_visitor.ko
INNER=$(inner_probe) || exit
CALL='build/selftests/fixture-call CALL'

restore_at_exit() {
	trap 'echo 1 >$KPROBES; echo 1 >$FTRACE; kill -9 ${tracer-} 2>/dev/null || true
		rmmod ktrace_visitor 2>/dev/null || true' EXIT
}

# in_each_subcommand PROBE SCRIPT MESSAGE COVERAGE: SCRIPT is the traced command.
in_each_subcommand() {
	echo "$2" >"$work/script"
	expect_status 0 ktrace probe --json -o "$work/json" "$1" -- bash "$work/script"
	expect_in "$work/err" "$3"
	expect_in "$work/json" "\"coverage\":\"$4\""
	expect_status 0 ktrace record -o "$work/recording" "$1" -- bash "$work/script"
	expect_in "$work/err" "$3"
	expect_status 0 ktrace report --format json "$work/recording"
	expect_in "$work/out" "\"coverage\":\"$4\""
	expect_status 0 ktrace run -e "$1 { @ = count() }" -c "bash $work/script"
	expect_in "$work/err" "$3"
	expect_status 0 ktrace strace -o /dev/null -e trace=none --probe "$1" bash "$work/script"
	expect_in "$work/err" "$3"
}

test_kprobes_switched_off_are_told_at_once_and_lower_the_coverage() {
	start_probe --count "$INNER" kprobe:fixture_target kretprobe:fixture_target
	restore_at_exit
	$CALL 3
	echo 0 >$KPROBES
	eventually grep -q 'kprobes were switched off, so' "$work/err"
	$CALL 40
	echo 1 >$KPROBES
	$CALL 500
	stop_probe
	expect_equal '[503,543,543]' "$(query 'map(.hits)')"
	expect_equal '["partial",false]' "$(summary "$INNER" '[.coverage, .exact]')"
	expect_equal 1 "$(grep -c 'are missing' "$work/err")"
}

test_brief_pause_of_kprobes_is_told_by_each_subcommand() {
	restore_at_exit
	in_each_subcommand "$INNER" "echo 0 >$KPROBES; echo 1 >$KPROBES" \
		'any calls while kprobes were switched off are missing' '(partial|unknown)'
}

test_switch_is_watched_where_debugfs_is_not_mounted() {
	restore_at_exit
	expect_status 0 unshare --mount sh -c "umount -R /sys/kernel/debug &&
		exec ktrace probe --count $INNER -- sh -c 'echo 0 >/proc/$$/root$KPROBES'"
	expect_in "$work/err" 'any calls while kprobes were switched off'
	expect_in "$work/out" partial
}

test_ftrace_switched_off_before_an_awaited_module_comes_is_told() {
	need_ftrace_switch
	restore_at_exit
	in_each_subcommand kprobe:ktrace_visitor:visitor_greet \
		"echo 0 >$FTRACE; insmod $VISITOR; echo 1 >$FTRACE; rmmod ktrace_visitor" \
		'ftrace is switched off' partial
	expect_in "$work/json" '"exact":false'
}

test_unloaded_module_is_told_by_each_subcommand() {
	restore_at_exit
	in_each_subcommand kprobe:ktrace_visitor:visitor_greet "insmod $VISITOR; rmmod ktrace_visitor" \
		'its module was unloaded during the trace, and its sites went with it' partial
}

test_module_that_comes_back_has_missed_nothing() {
	restore_at_exit
	insmod "$VISITOR"
	expect_status 0 ktrace probe --json --count kprobe:ktrace_visitor:visitor_greet kprobe:fixture_target \
		-- sh -c "rmmod ktrace_visitor; insmod $VISITOR"
	expect_equal 1 "$(grep -c unloaded "$work/err")"
	expect_in "$work/err" 'visitor_greet: its module was unloaded .* probed again when it came back'
	expect_equal '[2,true,false]' "$(query '.[0] | [.hits, .exact, .coverage == "partial"]')"
}

test_status_tells_of_a_module_with_another_abi() {
	trap 'rmmod ktrace_other_abi; insmod "$KTRACE_MODULES/ktrace.ko"' EXIT
	eventually module_is_free
	rmmod ktrace
	insmod "$KTRACE_MODULES/selftests/fixtures/ktrace_other_abi.ko"
	expect_status 1 ktrace status
	expect_in "$work/out" '^broken +abi +ABI mismatch: the module speaks 1001, and this command 1$'
	expect_in "$work/out" 'remedy: reload the module that came with this command'
	expect_status 2 ktrace probe syscall:kill -- true
	expect_in "$work/err" 'ABI mismatch.*reload the module'
}

run_tests "$@"
