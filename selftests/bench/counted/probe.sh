#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# What `ktrace probe` adds to a call, in instructions.
. selftests/bench/lib.sh

function=__task_pid_nr_ns
rounds=5 turns=2000
calls=$((rounds * turns))
workload=(load getppid "$rounds" "$turns")
untraced=$("${workload[@]}")

# A run counts only if each probe saw all calls, and each hit was delivered.
check_trace() {
	local summaries hits

	summaries=$(grep '^{"type":"summary"' "$work/trace")
	hits=$(jq -es "if all(.hits >= $1 and .lost == 0 and .missed == 0) then map(.hits) | add
		else false end" <<<"$summaries") || fail "calls are missing: $summaries"
	[[ $2 == --count ]] || ((hits == $(grep -vc '^{"type":"summary"' "$work/trace"))) ||
		fail "events are missing"
}

ours() {
	local traced

	traced=$(ktrace probe --json -o "$work/trace" "$@" -- "${workload[@]}" 2>"$work/err")
	check_trace "$calls" "$1"
	echo $((traced - untraced))
}

libbpf() {
	local traced programs=${1//[^,]/}x

	traced=$(peer "$work/peer.bpf.o" "$1" "${workload[@]}" 2>"$work/events")
	(($(<"$work/events") >= ${#programs} * calls)) || fail "libbpf lost events"
	echo $((traced - untraced))
}

compare() {
	local work_name=$1 programs=$2 must=$3 goal=$4 mine theirs

	shift 4
	mine=$(ours "$@")
	theirs=$(libbpf "$programs")
	row "$work_name" "$mine" libbpf "$theirs" "$must" "$goal"
}

bystander() {
	local traced

	mkfifo "$work/ready" "$work/done"
	ktrace probe -o /dev/null 'syscall:*' -- sh -c ": >$work/ready; : <$work/done" &
	: <"$work/ready"
	traced=$("${workload[@]}")
	: >"$work/done"
	wait $!
	echo $((traced - untraced))
}

# The difference between two lengths of run leaves start-up out.
per_call() {
	local short long

	short=$(cpu_nanoseconds "$@" load getppid 1 100000)
	long=$(cpu_nanoseconds "$@" load getppid 1 300000)
	echo $(((long - short) / 200000))
}

whole() {
	local traced

	traced=$(per_call ktrace probe -o "$work/trace" "$@" syscall:getppid --)
	(($(grep -c 'getppid.* = \|"name":"getppid"' "$work/trace") == 300000)) ||
		fail "events are missing"
	echo $((traced - $(per_call)))
}

compare "Record syscall entry and exit" syscall_entry,syscall_exit 0.40 0.33 'syscall:*'
compare "Record function entry" function_entry 0.50 0.40 "kprobe:$function"
compare "Record entry and return" function_entry,function_return 0.90 0.65 \
	"kprobe:$function" "kretprobe:$function"
compare "Count a function's calls" count 0.70 0.55 --count "kprobe:$function"
figure=$(bystander)
row "A syscall of a task outside the target" "$figure" - - 110 95
figure=$(whole)
row "A syscall as text, tracer included" "$figure" - -
figure=$(whole --json)
row "A syscall as JSON, tracer included" "$figure" - -
