#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# A recording from either architecture reads the same on the other. It needs both kinds of guest.
cd "$(dirname "$0")/.." || exit
. selftests/lib.sh

formats=(strace json)

# In a guest: records the workloads of both ABIs, and prints the recording.
record() {
	ktrace record -o /tmp/recording --strace -f -v -i sh -c \
		'ls /usr; build/selftests/strace/calls; build/selftests/strace/calls32' >/dev/null 2>&1
	cat /tmp/recording
}

report() {
	local format

	for format in "${formats[@]}"; do
		build/ktrace report --format "$format" "$1"
	done
}

# expect_same_report RECORDING PATTERN...: here, and in an arm64 guest.
expect_same_report() {
	local pattern

	report "$1" >"$work/x86"
	tools/vm/boot arm64 "selftests/foreign.sh --report $PWD/$1" >"$work/arm64"
	diff "$work/x86" "$work/arm64" | head -n 20
	for pattern in "${@:2}"; do
		expect_in "$work/x86" "$pattern"
	done
}

test_recording_of_x86_opens_on_arm64() {
	tools/vm/boot 6.1 'selftests/foreign.sh --record' >build/x86.ktrace
	expect_same_report build/x86.ktrace 'arch_prctl\(ARCH_SET_FS' O_DIRECTORY '"abi":"i386"'
}

test_recording_of_arm64_opens_on_x86() {
	tools/vm/boot arm64 'selftests/foreign.sh --record' >build/arm64.ktrace
	expect_same_report build/arm64.ktrace 'ppoll\(' O_DIRECTORY '"abi":"arm"'
}

case ${1-} in
--record) record ;;
--report) report "$2" ;;
*) run_tests "$@" ;;
esac
