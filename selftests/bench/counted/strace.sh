#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# What `ktrace strace` costs beside strace, in instructions, with the tracer and its output.
. selftests/bench/lib.sh

cp "$(command -v strace)" "$work"

# per_turn WORK TURNS [TRACER...]: the difference between two lengths of run leaves start-up out.
per_turn() {
	local kind=$1 turns=$2 short long

	shift 2
	short=$(cpu_nanoseconds "$@" load "$kind" 1 "$turns")
	rm -f "$work/trace"
	long=$(cpu_nanoseconds "$@" load "$kind" 1 $((3 * turns)))
	echo $(((long - short) / (2 * turns)))
}

# compare NAME WORK COUNT MUST GOAL [OPTION...]: COUNT is an awk program that counts the turns.
compare() {
	local name=$1 kind=$2 count=$3 must=$4 goal=$5 turns=30000 untraced ours theirs

	shift 5
	untraced=$(per_turn "$kind" $turns)
	ours=$(per_turn "$kind" $turns ktrace strace -o "$work/trace" "$@")
	(($(awk "$count" "$work/trace") == 3 * turns)) || fail "$name: calls are missing"
	theirs=$(per_turn "$kind" 1000 strace -o "$work/trace" "$@")
	row "$name" $((ours - untraced)) strace $((theirs - untraced)) "$must" "$goal"
}

# The first run reads the libraries in.
start_up() {
	"$@" -o "$work/trace" true
	cpu_nanoseconds "$@" -o "$work/trace" true
}

# The milliseconds from the start of a call that blocks until its first half can be read.
first_half() {
	local half

	ktrace strace -ttt -e "$1" "${@:2}" 2>&1 | {
		read -rd '(' half
		echo $(((${EPOCHREALTIME/./} - 10#$(tr -cd 0-9 <<<"${half%% *}")) / 1000))
		cat >/dev/null
	}
}

compare "strace: getppid as text" getppid '/^getppid/ { n++ } END { print n }' 0.0333 0.0222
compare "strace: open, read, write, close as text" files '/^write\(3/ { n++ } END { print n }' 0.04 0.025
# shellcheck disable=SC2016
compare "strace -c: getppid" getppid '/getppid/ { print $4 }' 0.0166 0.0111 -c
ours=$(start_up ktrace strace)
theirs=$(start_up strace)
row "strace true, start to end" "$ours" strace "$theirs" 2 1
ours=$(first_half clock_nanosleep sleep 1)
row "strace: ms until a blocked call shows" "$ours" - - 100
mkfifo "$work/unread"
{ sleep 1 && cat >/dev/null; } <"$work/unread" &
ours=$(first_half write -s 100000 dd if=/dev/zero of="$work/unread" bs=100000 count=1 status=none)
row "strace: the same, with 100 KB of input" "$ours" - - 100
