#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# `ktrace report` beside `trace-cmd report`, on recordings of the same work from a guest.
. selftests/bench/lib.sh

turns=500000
load="$PWD/build/selftests/bench/load getppid 1 $turns"
tools/vm/boot "${KERNEL:-6.1}" "set -e; cd /tmp; {
	ktrace record -o syscalls.ktrace 'syscall:*' -- $load
	ktrace record -o graph.ktrace -b 256M --under __task_pid_nr_ns -- $load
	trace-cmd record -o syscalls.dat -b 131072 -e raw_syscalls -F $load
	trace-cmd record -o graph.dat -b 262144 -p function_graph -g __task_pid_nr_ns -F $load
	} >/dev/null 2>&1; tar c --use-compress-program='gzip -1' *.ktrace *.dat" | tar xz -C "$work"

# best COMMAND...: prints the least milliseconds of CPU in three runs.
best() {
	for _ in 1 2 3; do
		/usr/bin/time -f '%U %S' "$@" 2>&1 >"$work/out" | awk 'END { print ($1 + $2) * 1000 }'
	done | sort -n | head -n 1
}

# compare NAME FILE OURS THEIRS: the last two match one line for each turn.
compare() {
	local ours theirs

	ours=$(best ktrace report "$work/$2.ktrace")
	(($(grep -c "$3" "$work/out") == turns)) || fail "$1: calls are missing"
	theirs=$(best trace-cmd report -i "$work/$2.dat")
	(($(grep -c "$4" "$work/out") == turns)) || fail "$1: trace-cmd lost calls"
	row "report: $1, ms" "$ours" trace-cmd "$theirs" 0.5
}

compare "500,000 syscalls" syscalls 'syscall:getppid' 'sys_exit.*NR 110 '
compare "500,000 call graphs" graph '| __task_pid_nr_ns(' '|  __task_pid_nr_ns('

# long EVENTS: leaves the seconds and the KiB that a report of so many takes in $work/usage.
long() {
	local lines

	lines=$(build/selftests/bench/events "$1" | /usr/bin/time -f '%U %M' -o "$work/usage" ktrace report - | wc -l)
	((lines == $1)) || fail "$lines lines for $1 events"
}

long 1000000
read -r _ small <"$work/usage"
long 100000000
read -r seconds large <"$work/usage"
row "report: 100 million events, s" "$seconds" - -
row "report: its memory in KiB, beside that for one million" "$large" itself "$small" 1.1
