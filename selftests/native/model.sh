#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Every state of the ring's protocol with two writers. `make model` goes further.
. selftests/stress/spin.sh

# expect_caught FLAW SETTINGS REGEX: the model with that flaw breaks that assertion.
expect_caught() {
	search "FLAW=$(awk -v name="$1" '$2 == name { print $3 }' selftests/stress/ring.pml) $2"
	expect_in "$work/report" "assertion violated .*$3"
}

test_nested_writers_and_a_reader_under_weak_ordering() {
	expect_sound 'TASK=2 INTERRUPT=1'
}

test_reader_that_writes_any_tail() {
	expect_sound 'HOSTILE=1 TASK=3 INTERRUPT=1'
	expect_sound 'HOSTILE=1 TASK=6'
}

test_each_missing_barrier_is_caught() {
	expect_caught HEAD_WITHOUT_RELEASE TASK=1 position
	expect_caught HEAD_WITHOUT_ACQUIRE TASK=1 position
	expect_caught TAIL_WITHOUT_RELEASE TASK=2 position
	expect_caught BUSY_WITHOUT_RELEASE TASK=1 promised
	expect_caught HEAD_BEFORE_BUSY TASK=1 promised
	expect_caught NO_SLACK TASK=1 promised
}

test_each_mistake_in_nesting_is_caught() {
	local both='TASK=1 INTERRUPT=1'

	expect_caught NESTED_PUBLISHES "$both" '(position|promised|written)'
	expect_caught NO_SECOND_LOOK "$both" written
	expect_caught PLAIN_CLAIM "$both" '(promised|written)'
	expect_caught CLOCK_BEFORE_ENTER "$both" promised
	expect_caught CLOCK_AFTER_CLAIM "$both" promised
}

test_each_unchecked_tail_is_caught() {
	expect_caught TRUSTED_TAIL 'HOSTILE=1 TASK=1 INTERRUPT=4' reserved-own
	expect_caught NEGATIVE_LIMIT 'HOSTILE=1 TASK=6' reserved-tail
}

build_checker -O1 || exit
run_tests "$@"
