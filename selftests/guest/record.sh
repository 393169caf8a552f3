#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Recordings, against the live commands and against what each workload knows it did.
# shellcheck disable=SC2016 # the dollars are those of jq and awk
. selftests/guest.sh

programs=$PWD/build/selftests
file=recording.ktrace

# Starts `ktrace record` in the background, and waits until it traces.
start_record() {
	ktrace record -o "$work/$file" "$@" 2>"$work/err" &
	tracer=$!
	trap 'kill -9 $tracer 2>/dev/null || true' EXIT
	eventually has_started
}

report() {
	ktrace report "$@" "$work/$file" >"$work/out" 2>"$work/told"
}

has_events() {
	report --json && (($(grep -c '"type":"entry"' "$work/out") == $1))
}

# Two sessions see the same calls, each at its own time.
timeless() {
	sed -E 's/^[0-9]+\.[0-9]{9}/TIME/; s/<[0-9.]+>$/<TIME>/; s/"(ts|duration)":[0-9]+/"\1":0/g' "$@"
}

test_each_kind_of_probe_prints_as_it_does_live() {
	local probes=(kprobe:fixture_target kretprobe:fixture_target kprobe:vfs_write syscall:ioctl
		tracepoint:syscalls:sys_enter_ioctl tracepoint:task:task_rename
		rawtracepoint:task_rename uprobe:libc:ioctl uretprobe:libc:ioctl) form options

	mkfifo "$work/go"
	for form in text json; do
		sh -c ": <$work/go; exec $programs/fixture-call CALL 3 >/dev/null" &
		options=(--stack -p $! "${probes[@]}")
		start_record "${options[@]}"
		[[ $form == text ]] || options+=(--json)
		: >"$work/live.err"
		ktrace probe "${options[@]}" >"$work/live" 2>"$work/live.err" &
		eventually grep -q 'Ctrl-C ends it' "$work/live.err"
		: >"$work/go"
		wait
		report --format $form
		diff <(timeless "$work/live") <(timeless "$work/out") | head -n 40
	done
	expect_equal 600 "$(stat -c %a "$work/$file")"
	expect_equal true "$(query 'map(select(.type == "summary")) | length == 9 and all(.hits > 0)')"
	expect_equal '[0,1,2]' "$(query 'map(select(.probe == "kprobe:fixture_target") | .args[0] // empty)')"
	expect_accounts_add_up
	report --format folded --probe kprobe:fixture_target
	expect_in "$work/out" '^fixture-call;.*;fixture_ioctl;fixture_target 3$'
}

# With addresses fixed, and pids from a new namespace, two runs are the same to the byte.
expect_lines_of_the_live_command() {
	local same=(unshare --pid --fork --mount-proc setarch -R env -i "$(command -v ktrace)") options
	local varies='execve(\|getrandom(\|:\[[0-9]' # by the tracer's own arguments, and by chance

	for options; do
		# shellcheck disable=SC2086
		"${same[@]}" strace -o "$work/live" -e signal=none $options "$programs/strace/calls32"
		# shellcheck disable=SC2086
		"${same[@]}" record -o "$work/$file" --strace -e signal=none $options "$programs/strace/calls32"
		ktrace report -o "$work/out" "$work/$file"
		[[ -s $work/out ]]
		diff <(grep -v "$varies" "$work/live") <(grep -v "$varies" "$work/out")
	done
}

test_strace_lines_are_those_of_the_live_command() {
	expect_lines_of_the_live_command "" "-c -S name -U calls"
}

test_strace_lines_with_paths_are_those_of_the_live_command() {
	need_paths
	expect_lines_of_the_live_command "-y -s 8 -x -e trace=%desc -e write=4" "-Z -n -P /none"
}

test_strace_shows_the_call_that_a_process_was_blocked_in() {
	local sleeper

	sleep 1000 &
	sleeper=$!
	eventually grep -q nanosleep /proc/$sleeper/stack
	start_record --strace -p $sleeper
	kill $sleeper
	wait $tracer
	report
	expect_in "$work/out" '^clock_nanosleep\(CLOCK_REALTIME, 0, \{tv_sec=1000, tv_nsec=0\}, '
	expect_in "$work/out" '^\+\+\+ killed by SIGTERM \+\+\+$'
}

test_losses_are_kept() {
	expect_status 0 ktrace record -o "$work/$file" -b 4K kprobe:fixture_target -- \
		"$programs/fixture-call" CALL 20000
	report --json
	expect_equal '[20000,true]' "$(summary kprobe:fixture_target '[.hits, .lost > 0]')"
	expect_accounts_add_up
	expect_in "$work/told" 'lost [0-9]+ of 20000 events: the ring was full'
}

test_a_killed_recording_opens() {
	touch "$work/$file"
	start_record kprobe:fixture_target
	fixture CALL 1000
	eventually has_events 1000
	kill -9 $tracer
	wait $tracer || true
	has_events 1000
	expect_in "$work/told" 'cut short'
	expect_equal 600 "$(stat -c %a "$work/$file")"
}

test_a_full_disk_ends_the_trace_and_what_fitted_opens() {
	local file=small/$file

	mkdir "$work/small"
	mount -t tmpfs -o size=300K small "$work/small"
	trap 'umount "$work/small"' EXIT
	expect_status 2 ktrace record -o "$work/$file" kprobe:fixture_target -- \
		"$programs/fixture-call" CALL 20000
	expect_in "$work/err" 'cut short.*No space left'
	report --json
	expect_in "$work/told" 'cut short'
	expect_equal true "$(query 'length > 1000 and map(.args[0]) == [range(length)]')"
}

# The last event of each run of calls that the report has.
newest_calls() {
	query '[foreach (.[] | .args[0] // empty) as $n ([]; [$n, .[0]]) | select(.[1] and .[0] != .[1] + 1)[1]]
		+ [map(.args[0] // empty)[-1]]'
}

test_a_flight_recorder_writes_on_a_signal_and_at_the_end() {
	start_record --last 64K kprobe:fixture_target
	fixture CALL 5000
	has_events 0
	kill -USR1 $tracer
	eventually grep -q "$file has" "$work/err"
	report --json
	expect_equal '[4999] ' "$(newest_calls) $(<"$work/told")"

	fixture CALL 3000
	stop_probe
	report --json
	expect_equal '[4999,2999]' "$(newest_calls)"
	expect_equal 8000 "$(query 'map(if .type == "entry" then 1 else .count // 0 end) | add')"
	(($(stat -c %s "$work/$file") < 2 * 66 * 1024))
}

test_a_trigger_ends_the_flight() {
	ktrace record -o "$work/$file" --last 64K kprobe:fixture_target \
		--when 'kretprobe:fixture_target /retval == 4035/' -- "$programs/fixture-call" CALL 9000
	report --json
	expect_equal '[4000]' "$(newest_calls)"
	expect_equal '[4035]' "$(query 'map(.ret // empty)')"

	start_record --last 64K syscall:ioctl --when 'kretprobe:fixture_sleep /duration > 10ms/'
	fixture SLEEP 0 &
	eventually grep -q fixture_sleep /proc/$!/stack /proc/"$(pgrep -n fixture-call)"/stack
	sleep 0.02
	fixture WAKE
	wait
	expect_in "$work/err" 'fixture_sleep.* has fired'
	report --json --probe fixture_sleep
	expect_equal true "$(query '.[0].duration > 1e7')"
}

run_tests "$@"
