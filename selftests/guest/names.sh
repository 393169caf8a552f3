#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# From a probe's name to its sites.
. selftests/guest.sh

test_name_takes_in_its_namesakes_and_clones() {
	expect_status 0 ktrace probe --json kprobe:fixture_twin kprobe:fixture_cloned kprobe:fixture_cloned+0 \
		-- build/selftests/fixture-call CALL_NAMESAKES
	sed -i '/^[0-9]/d' "$work/out"
	expect_equal '[1,2]' "$(query 'map(select(.name == "fixture_twin").args[0])')"
	expect_equal '[["fixture_cloned",3],["fixture_cloned.isra.0",null],["fixture_cloned.constprop.0",null]]' \
		"$(query 'map(select(.type == "entry" and .probe == "kprobe:fixture_cloned") | [.name, .args[0]])')"
	expect_equal 1 "$(summary kprobe:fixture_cloned+0 .hits)"
}

test_glob_says_what_it_skips() {
	expect_status 0 ktrace probe --json --count 'kretprobe:ktrace_fixture:fixture_[tub]*' -- true
	expect_in "$work/err" 'skipped 2 of 5 functions: fixture_untraceable is notrace; fixture_blacklisted is on the kprobe blacklist'
	expect_equal '"partial"' "$(query '.[0].coverage')"
	expect_status 2 ktrace probe kprobe:fixture_untraceable -- true
	expect_in "$work/err" 'fixture_untraceable is notrace'
	expect_status 2 ktrace probe kprobe:start_kernel -- true
	expect_in "$work/err" 'freed'
	expect_status 2 ktrace probe kprobe:vfs_read+0x100000 -- true
	expect_in "$work/err" 'shorter than the offset'
}

test_module_is_awaited_and_followed_through_reloads() {
	start_probe kprobe:ktrace-visitor:visitor_greet 'kretprobe:ktrace_visitor:visitor_init' \
		kprobe:ktrace_visitor:no_such_function
	expect_in "$work/err" 'waiting for module ktrace_visitor'
	for _ in 1 2 3; do
		insmod "$KTRACE_MODULES/selftests/fixtures/ktrace_visitor.ko"
		rmmod ktrace_visitor
	done
	stop_probe
	expect_equal '[1,2,1,2,1,2]' "$(query 'map(select(.type == "entry").args[0] % 256)')"
	expect_equal '["visitor_init"]' "$(query 'map(select(.type == "return").name) | unique')"
	expect_equal 3 "$(summary kretprobe:ktrace_visitor:visitor_init .hits)"
	expect_in "$work/err" 'no_such_function: never armed'
}

run_tests "$@"
