# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# For tests in shell. Each function named test_* is one. It runs with `set -e`
# and a folder of its own in $work, and its output shows only if it fails.

fail() {
	echo "$*" >&2
	exit 1
}

skip() {
	echo "$*" >"$work/.skip"
	exit 0
}

# only_on MACHINE REASON
only_on() {
	[[ $HOSTTYPE == "$1" ]] || skip "only on $1: $2"
}

# by_arch X86_64 ARM64: prints the word for this machine.
by_arch() {
	if [[ $HOSTTYPE == x86_64 ]]; then echo "$1"; else echo "$2"; fi
}

expect_equal() {
	[[ $1 == "$2" ]] || fail "expected '$1', got '$2'"
}

# expect_in FILE REGEX
expect_in() {
	grep -qE -- "$2" "$1" || fail "no /$2/ in: $(head -c 2000 "$1")"
}

# expect_status STATUS COMMAND...: leaves its output in $work/out and $work/err.
expect_status() {
	local wanted=$1 status=0

	shift
	"$@" >"$work/out" 2>"$work/err" || status=$?
	((status == wanted)) || fail "$*: status $status, not $wanted: $(head -c 2000 "$work/err")"
}

# Runs a command until it succeeds, for up to a minute.
eventually() {
	for _ in {1..600}; do
		"$@" && return
		sleep 0.1
	done
	fail "never came true: $*"
}

# Runs the tests that are named, or all, in the order in which they are written.
run_tests() {
	local names=("$@") number=0 name status

	(($#)) || mapfile -t names < <(sed -n 's/^test_\(\w*\)() {$/\1/p' "$0")
	echo "1..${#names[@]}"
	for name in "${names[@]}"; do
		work=$(mktemp -d)
		(
			set -Eeuo pipefail
			trap 'echo "line $LINENO: $BASH_COMMAND failed" >&2' ERR
			"test_$name"
		) >"$work/.log" 2>&1
		status=$?
		if ((status)); then
			sed 's/^/# /' "$work/.log"
			echo "not ok $((++number)) $name"
		elif [[ -e $work/.skip ]]; then
			echo "ok $((++number)) $name # SKIP $(<"$work/.skip")"
		else
			echo "ok $((++number)) $name"
		fi
		rm -rf "$work"
	done
}
