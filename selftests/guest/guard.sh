#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# A session that starves a CPU is switched off, and no other is.
. selftests/guest.sh

PATIENCE=/sys/module/ktrace/parameters/starve_ms
# shellcheck disable=SC2016 # the script's own variable
SLOW='{ $i = 0; while ($i < 5000) { $i++ } @hits = count() }'

set_patience() {
	# shellcheck disable=SC2064 # the value is the one from before
	trap "echo $(<$PATIENCE) >$PATIENCE; kill -9 \${tracer-} 2>/dev/null || true" EXIT
	echo "$1" >$PATIENCE
}

expect_switched_off() {
	expect_in "$work/$1" 'switched this trace off, because its handlers starved a CPU'
}

# Left alone, the slow script would make this take hours.
call_for_long() {
	fixture CALL 3000000 >/dev/null
}

test_slow_script_is_switched_off_and_its_neighbour_is_not() {
	local slow status=0

	start_probe --count --if 'arg1 == 2' kprobe:fixture_target
	ktrace run -e "BEGIN { printf(\"go\n\") } kprobe:fixture_target $SLOW" >"$work/slow" 2>&1 &
	slow=$!
	eventually grep -q '^go' "$work/slow"
	fixture TAKE_COUNT >/dev/null
	while kill -0 $slow 2>/dev/null; do
		call_for_long
	done
	wait $slow || status=$?
	stop_probe
	((status)) || fail "the slow one succeeded"
	expect_switched_off slow
	expect_in "$work/slow" '^@hits: [1-9]'
	expect_equal "[$(fixture TAKE_COUNT),true]" "$(summary kprobe:fixture_target '[.hits, .exact]')"
}

test_script_that_slows_interrupts_and_locks_is_switched_off() {
	local slow

	set_patience 500
	ktrace run -e "kprobe:_raw_spin_*, kprobe:hrtimer_*, kprobe:update_* $SLOW" >"$work/slow" 2>&1 &
	slow=$!
	while kill -0 $slow 2>/dev/null; do
		ls /proc/self/ >/dev/null
	done
	wait $slow && fail "it succeeded"
	expect_switched_off slow
}

# These two give the guard a tenth of its usual patience.
test_slow_script_that_runs_seldom_is_left_alone() {
	set_patience 200
	expect_status 0 ktrace run -e "kprobe:fixture_target $SLOW" \
		-c "bash -c 'for i in {1..100}; do build/selftests/fixture-call CALL 1; done'"
	expect_in "$work/out" '^@hits: 100$'
}

test_script_on_every_function_is_left_alone() {
	set_patience 200
	expect_status 0 ktrace run -e 'kprobe:* { @[comm] = count() }' \
		-c 'dd if=/dev/zero of=/dev/null bs=1 count=50000'
	expect_in "$work/out" '^@\[dd\]: [0-9]{7}'
}

run_tests "$@"
