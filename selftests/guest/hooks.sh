#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Tracepoints and timers.
# shellcheck disable=SC2016
. selftests/guest.sh

signal_self=(perl -e '$SIG{USR1} = sub {}; kill USR1 => $$ for 1..50')

test_tracepoint_has_named_fields() {
	expect_status 0 ktrace probe --json t:signal:signal_generate tracepoint:sched:sched_process_exec \
		-- "${signal_self[@]}"
	expect_equal '[[10,"perl",true]]' "$(query 'map(select(.name == "signal_generate" and .fields.sig != 17)
		| [.fields.sig, .fields.comm, .fields.pid == .pid]) | unique')"
	expect_equal "[\"$(command -v perl)\"]" "$(query 'map(select(.name == "sched_process_exec").args[0])')"
	expect_accounts_add_up
	expect_status 0 ktrace probe t:signal:signal_deliver -- "${signal_self[@]}"
	expect_equal 50 "$(grep -c ' signal:signal_deliver(sig=10, errno=0, code=0, sa_handler=0x' "$work/out")"
}

test_raw_tracepoint_and_a_count_see_the_same_hits() {
	expect_status 0 ktrace probe --json rawtracepoint:signal_deliver -- "${signal_self[@]}"
	expect_equal '[50,[10]]' "$(query 'map(select(.type == "rawtracepoint").args[0] % 256) | [length, unique]')"
	expect_status 0 ktrace probe --json --count 'tracepoint:*:signal_deliver' -- "${signal_self[@]}"
	expect_equal '[50,0]' "$(query '.[0] | [.hits, .missed]')"
}

test_tracepoints_of_syscalls_have_their_fields() {
	expect_status 0 ktrace probe --json 't:syscalls:sys_e*_kill' t:syscalls:sys_enter_newuname \
		t:raw_syscalls:sys_exit t:syscalls:sys_exit_exit_group \
		-- perl -MPOSIX -e 'uname; kill 0, -4000000'
	expect_equal '[{"pid":-4000000,"sig":0},{"ret":-3}]' "$(query 'map(select(.name // "" | endswith("_kill")).fields)')"
	expect_equal true "$(query 'any(.name == "sys_enter_newuname")')"
	expect_equal 1 "$(query 'map(select(.name == "sys_exit" and .fields.ret == -3)) | length')"
	expect_equal 0 "$(summary t:syscalls:sys_exit_exit_group .hits)"
}

is_sleeping() {
	grep -q '^State:.S' "/proc/$1/status" && [[ $(<"/proc/$1/comm") == cat ]]
}

test_entry_that_came_before_the_trace_is_not_made_up() {
	mkfifo "$work/pipe"
	cat "$work/pipe" &
	local cat=$!
	eventually is_sleeping $cat
	start_probe 't:syscalls:sys_e*_openat' -p $cat
	: >"$work/pipe"
	wait $tracer
	expect_equal '"sys_exit_openat"' "$(query '.[0].name')"
}

test_few_entries_hook_their_own_functions() {
	local hooked=/sys/kernel/tracing/enabled_functions

	expect_status 0 ktrace probe --json -o "$work/trace" syscall:chdir:entry t:syscalls:sys_enter_newuname \
		-- sh -c "cd /; uname >/dev/null; cat $hooked"
	expect_in "$work/out" '_sys_chdir '
	expect_in "$work/out" '_sys_newuname '
	expect_equal '["chdir","sys_enter_newuname"]' "$(jq -cs 'map(.name // empty)' "$work/trace")"
	expect_status 0 ktrace probe --count syscall:chdir:entry syscall:getuid -- cat $hooked
	! grep _sys_ "$work/out" || fail 'the tracepoints are on anyway'
}

test_entries_by_function_wait_for_the_reader() {
	ktrace probe --json --buffer 4K syscall:getppid:entry -- perl -e 'getppid for 1..5000' |
		(sleep 1 && cat >"$work/out")
	expect_equal '[5000,0]' "$(summary syscall:getppid:entry '[.hits, .lost]')"
	expect_accounts_add_up
}

test_tracepoint_in_a_module_fires() {
	expect_status 0 ktrace probe --json tracepoint:9p:9p_client_req -- test ! -e "/no-such-$RANDOM$$"
	(($(summary tracepoint:9p:9p_client_req .hits) > 0))
}

test_tracepoint_is_exact_across_hotplug() {
	trap 'echo 1 >/sys/devices/system/cpu/cpu1/online' EXIT
	expect_status 0 ktrace probe --json t:signal:signal_deliver profile:hz:100 -- bash -c '
		echo 0 >/sys/devices/system/cpu/cpu1/online
		echo 1 >/sys/devices/system/cpu/cpu1/online
		sleep 1
		taskset 2 "$@"; taskset 2 perl -e "1 until (times)[0] > 0.2"' - "${signal_self[@]}"
	expect_equal 50 "$(query 'map(select(.fields.sig == 10 and .cpu == 1)) | length')"
	expect_equal true "$(query 'map(select(.type == "profile" and .comm == "perl")) | last.cpu == 1')"
}

test_profile_sees_only_its_target_and_an_interval_any() {
	expect_status 0 ktrace probe --json profile:hz:100 interval:ms:100 -- sleep 1.05
	expect_equal '[]' "$(query 'map(select(.type == "profile" and (.comm | IN("sleep", "ktrace") | not)))')"
	local ticks span
	ticks=$(summary interval:ms:100 '.hits + .missed')
	span=$(query 'map(select(.type == "interval").ts) | (last - first) / 1e8 | floor')
	((ticks >= 10 && ticks >= span))
	expect_accounts_add_up
}

test_timers_that_would_fire_too_often_are_refused() {
	expect_status 2 ktrace probe --count profile:hz:50000 profile:hz:40000 profile:hz:30000 -- true
	expect_in "$work/err" 'all timers together would fire too often'
}

test_fields_are_listed_and_near_names_suggested() {
	expect_status 0 ktrace list -v 't:sched:sched_process_e*'
	expect_in "$work/out" '^tracepoint:sched:sched_process_exec$'
	expect_in "$work/out" '^    char filename\[\]$'
	expect_status 0 ktrace list 'rawtracepoint:sched_swi*'
	expect_equal rawtracepoint:sched_switch "$(<"$work/out")"
	expect_status 2 ktrace probe tracepoint:sched:sched_swich -- true
	expect_in "$work/err" 'did you mean sched:sched_switch'
}

test_every_format_is_understood() {
	expect_status 0 ktrace list --json -v 'tracepoint:*'
	expect_equal "[$(wc -l </sys/kernel/tracing/available_events),true]" "$(query '[length, all(has("args"))]')"
}

test_names_of_other_tracers_attach() {
	expect_status 0 ktrace probe --json syscall::kill:entry syscall.kill.return \
		'kernel.trace("signal_deliver")' fbt::security_task_kill:return -- "${signal_self[@]}"
	expect_equal '[50,50,50,50]' "$(query 'map(select(.type == "summary").hits)')"
	expect_equal '["entry",10]' "$(query '.[0] | [.type, .args[1]]')"
}

run_tests "$@"
