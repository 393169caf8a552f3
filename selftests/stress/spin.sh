# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# For the tests that search the states of ring.pml.
. selftests/lib.sh

checker=$(mktemp -d)
trap 'rm -rf "$checker"' EXIT

# build_checker CFLAGS...
build_checker() {
	cp selftests/stress/ring.pml "$checker"
	# Spin's reduction does not know that a writer can hold another up.
	(cd "$checker" && spin -a ring.pml && cc -w -DSAFETY -DNOREDUCE "$@" -o pan pan.c)
}

# search SETTINGS [OPTION...]: leaves its report in $work/report.
search() {
	# shellcheck disable=SC2086 # one setting a word
	(cd "$checker" && env $1 ./pan -n -E -m100000 "${@:2}") >"$work/report"
}

# expect_sound SETTINGS [OPTION...]
expect_sound() {
	search "$@"
	expect_in "$work/report" 'errors: 0$'
	if grep -E 'Search not completed|depth too small' "$work/report"; then
		fail "the search was cut short"
	fi
	# The test's own output shows only if it fails.
	awk -v settings="$1" '/states, stored/ { print "# " settings ": " $1 " states" }' \
		"$work/report" >&3
}

exec 3>&1
