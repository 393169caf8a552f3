#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Lockdown cannot be lowered again, so this is for throwaway guests only, and not
# for the debug one, whose leak report it would hide.
. selftests/guest.sh

test_confidentiality_refuses_new_sessions_and_probes() {
	[[ -e /run/share/settings ]] || fail "this is not a throwaway guest"
	start_probe syscall:getppid
	echo integrity >/sys/kernel/security/lockdown
	expect_equal 0 "$(ktrace probe -o /dev/null kprobe:vfs_read -- true; echo $?)"

	exec {session}<>/dev/ktrace
	echo confidentiality >/sys/kernel/security/lockdown
	(: <>/dev/ktrace) 2>"$work/open" && fail "it opened"
	expect_in "$work/open" 'not permitted'
	# KTRACE_IOC_ATTACH, on a descriptor from before
	# shellcheck disable=SC2016 # for perl
	perl -e '$a = "\0" x 24; ioctl STDIN, 0xc018bb04, $a; print $!; getppid' <&"$session" >"$work/attach"
	expect_in "$work/attach" 'not permitted'
	stop_probe
	expect_equal true "$(summary syscall:getppid '.hits > 0')"

	expect_status 1 ktrace status
	expect_in "$work/out" 'boot with lockdown=integrity'
}

run_tests "$@"
