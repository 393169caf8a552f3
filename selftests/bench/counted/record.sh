#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# What recording costs beside trace-cmd, in instructions, with the tracer and its file.
. selftests/bench/lib.sh
shopt -s inherit_errexit

turns=30000
root=__task_pid_nr_ns

# per_turn TURNS [TRACER...]: the difference between two lengths of run leaves start-up out.
per_turn() {
	local count=$1 short long

	shift
	short=$(cpu_nanoseconds "$@" load getppid 1 "$count")
	rm -f "$work"/trace*
	long=$(cpu_nanoseconds "$@" load getppid 1 $((3 * count)))
	echo $(((long - short) / (2 * count) - ${untraced:-0}))
}

# Prints how many calls of the getppid loop our recording has, if it has lost none.
our_calls() {
	ktrace report --format folded "$work/trace" 2>"$work/err" >/dev/null
	[[ ! -s $work/err ]] || fail "$(<"$work/err")"
	ktrace report --json "$work/trace" | grep -c '"duration"'
}

# their_lines REGEX
their_lines() {
	trace-cmd report -i "$work/trace" | grep -cE "$1"
}

untraced=$(per_turn $turns)
ours=$(per_turn $turns ktrace record -o "$work/trace" 'syscall:*' --)
(($(our_calls) >= 3 * turns)) || fail "events are missing"
bytes=$(($(stat -c %s "$work/trace") / (3 * turns)))
# Its start-up varies by more than the calls cost, so the clock runs only around the loop.
theirs=$(trace-cmd record -b 1024 -o "$work/trace" -e raw_syscalls -F load getppid 1 $((5 * turns)) 2>&1 |
	grep -x '[0-9]\+')
theirs=$((theirs - untraced))
(($(their_lines 'NR 110 ') == 10 * turns)) || fail "trace-cmd lost events"
row "record: all syscalls, tracer included" "$ours" trace-cmd "$theirs" 0.40
row "record: the same, beside 0.40 of the cheapest peer known" "$ours" - - 510
row "record: bytes in the file for a getppid" "$bytes" - - 48

# graph TRACER...: prints the instructions that a turn gains in its task, with the tracer, and
# outside the root. Hooking every function takes billions that vary, so the clock runs only
# around the loops, on the one CPU. The rings are small, so that the reader keeps pace.
graph() {
	local loops="load getppid 20 200; load getppid 1 $((5 * turns)); load files 20 200" files

	files=$(load files 20 200)
	"$@" sh -c "$loops" 2>"$work/err" | grep -x '[0-9]\+' | xargs |
		awk -v untraced="$untraced" -v files="$files" '{ print $1 - untraced, $2 - untraced, $3 - files }'
}

figures=$(graph ktrace record -o "$work/trace" -b 4M --under $root --)
read -r ours ours_whole ours_outside <<<"$figures"
calls=$(($(our_calls) / (5 * turns + 4000)))
figures=$(graph trace-cmd record -b 8192 -o "$work/trace" -p function_graph -g $root -c -F)
read -r theirs theirs_whole theirs_outside <<<"$figures"
(($(their_lines "$root\(") >= 5 * turns + 4000)) || fail "trace-cmd lost calls"
row "record --under: a call, in its task" $((ours / calls)) trace-cmd $((theirs / calls)) 0.5
row "record --under: the same, tracer included" $((ours_whole / calls)) trace-cmd $((theirs_whole / calls)) 0.5
row "record --under: open, read, write, close outside the root" "$ours_outside" trace-cmd "$theirs_outside"
