# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016,SC2154 # scripts have their own variables; `soaking` sets these
# The soak's sessions. Each session_* runs `trace`, and checks its output if it was let live.
# The workload in $known takes $steps steps.

# expect_steps PROBE...: each step was a hit or a miss.
expect_steps() {
	for probe; do
		expect_equal "$probe $steps" "$probe $(summary "$probe" '.hits + .missed')"
	done
}

probe_known() {
	trace probe --json -b "$buffer" "$@" -- "${known[@]}"
	expect_accounts_add_up
}

session_functions() {
	local probes=(kprobe:fixture_leap kretprobe:fixture_leap kretprobe:fixture_land)

	probe_known "${probes[@]}" kprobe:fixture_target kretprobe:fixture_target 'kretprobe:do_sig*'
	expect_steps "${probes[@]}"
}

session_instructions() {
	probe_known kprobe:fixture_land+5 kprobe:fixture_target+5 kretprobe:fixture_land
	expect_equal "$steps" "$(summary kprobe:fixture_land+5 .hits)"
}

session_syscalls() {
	probe_known syscall:getppid syscall:getppid:entry 'syscall:*'
	expect_steps syscall:getppid syscall:getppid:entry
	expect_equal 0 "$(summary 'syscall:*' .lost)"
}

session_syscall_entries() {
	probe_known syscall:getppid:entry syscall:execve:entry syscall:exit_group:entry
	expect_steps syscall:getppid:entry
	expect_equal 0 "$(summary syscall:getppid:entry .lost)"
}

session_tracepoints() {
	probe_known tracepoint:task:task_rename rawtracepoint:task_rename 'tracepoint:signal:*' \
		tracepoint:sched:sched_switch profile:hz:19 interval:ms:300
	# Each exec renames its task too.
	steps=$((steps + 2)) expect_steps tracepoint:task:task_rename rawtracepoint:task_rename
}

session_user() {
	local probes=("uprobe:$load:load_step" "uretprobe:$load:load_step" "usdt:$load:load:step"
		"uretprobe:$load:load_relay")

	probe_known "${probes[@]}"
	expect_steps "${probes[@]}"
	expect_equal 0 "$(query 'map(.lost // 0) | add')"
}

session_system() {
	trace probe --json -b "$buffer" -a kprobe:fixture_target 'kretprobe:cpuhp_*' kretprobe:do_exit \
		'kprobe:ktrace_visitor:*' 'kretprobe:ktrace_visitor:*' tracepoint:cpuhp:cpuhp_enter \
		syscall:execve "uretprobe:$load:load_"{step,relay} profile:hz:7 -- "${known[@]}"
	expect_accounts_add_up
	(($(summary "uretprobe:$load:load_step" .hits) >= steps)) || fail "too few steps"
}

session_cgroup() {
	trace_for_a_while probe --json -b "$buffer" --cgroup "$storm_cgroup" syscall:kill syscall:execve \
		kretprobe:fixture_land 'tracepoint:sched:sched_process_*'
	expect_accounts_add_up
}

session_strace() {
	trace strace -f -y -s 200 -o "$work/calls" "${known[@]}"
	expect_equal "$steps" "$(grep -c ' getppid(' "$work/calls")"
}

session_strace_attached() {
	trace_for_a_while strace -f -o "$work/calls" -p "$storm"
}

session_script() {
	trace run -e "kprobe:fixture_land { @began[tid] = nsecs; @calls = count(); @by[comm, kstack(3)] = count() }
		kretprobe:fixture_land /@began[tid]/ { @took = hist(nsecs - @began[tid]); delete(@began[tid]) }
		uprobe:$load:load_step /pid == cpid/ { @steps = count() }
		profile:hz:7 { @cpus[cpu] = count() }
		interval:ms:500 { print(@cpus); clear(@cpus) }" -c "${known[*]}"
	expect_in "$work/out" "^@steps: $((steps * 3 / 5))\$"
}

session_record() {
	trace record -o "$work/file" -b "$buffer" kretprobe:fixture_land 'syscall:*' -- "${known[@]}"
	expect_status 0 ktrace report --format json "$work/file"
	expect_accounts_add_up
	expect_steps kretprobe:fixture_land
}

session_flight_recorder() {
	trace_for_a_while record -o "$work/file" --last 1M -p "$storm" 'syscall:*' kprobe:fixture_land
	expect_status 0 ktrace report "$work/file"
}

session_call_graph() {
	probe_known --under fixture_leap
	expect_equal "$((2 * steps))" "$(summary under:fixture_leap '.hits + .missed')"
}
