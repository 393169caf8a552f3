#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# An event must cost much the same with many probes, tasks or keys as with few. In instructions.
. selftests/bench/lib.sh
shopt -s inherit_errexit

cp "$(command -v strace)" "$work"
function=__task_pid_nr_ns
growth=1.25

expect_hits() {
	(($(grep -m 1 -oP '"summary".*?"hits":\K\d+' "$work/trace") >= $1)) || fail "calls are missing"
}

# count_calls PROBE...: prints what a call gains, and the millions that the whole run takes.
count_calls() {
	local whole

	whole=$(cpu_nanoseconds ktrace probe --plain --json --count -o "$work/trace" \
		"kprobe:$function" "$@" -- load getppid 5 2000 2>"$work/err")
	expect_hits 10000
	echo $(($(<"$work/out") - $(load getppid 5 2000))) $((whole / 1000000))
}

many_probes() {
	local others few many

	# These are the last of the kernel proper, and the loop calls none of them.
	mapfile -t others < <(grep -xE '\w+' /sys/kernel/tracing/available_filter_functions |
		grep -v ^__ftrace_invalid | tail -n 16000 | awk '!seen[$0]++ && ++count < 10000 { print "kprobe:" $0 }')
	count_calls >/dev/null
	few=$(count_calls)
	many=$(count_calls "${others[@]}")
	row "Count a call among 10,000 probes" "${many% *}" "alone" "${few% *}" $growth
	row "Start and stop them, millions" "${many#* }" "one" "${few#* }"
}

# per_call LOAD SIZE [TRACER...]: the difference between two lengths of run leaves start-up out.
per_call() {
	local short long

	short=$(cpu_nanoseconds "${@:3}" load "$1" 1 20000 "$2")
	long=$(cpu_nanoseconds "${@:3}" load "$1" 1 100000 "$2")
	echo $(((long - short) / 80000))
}

# many_threads NAME TRACER...
many_threads() {
	local size added=()

	for size in 10 10000; do
		: "${untraced[size]:=$(per_call threads $size)}"
		added+=($(($(per_call threads $size "${@:2}") - untraced[size])))
		(($(grep -c 'sched_yield.* = ' "$work/trace") == 100000)) || fail "$1: calls are missing"
	done
	row "$1, a call of 10,000 threads in turn" "${added[1]}" "of ten" "${added[0]}" $growth
}

# in_map KEYS TRACER...: the second round finds each key there.
in_map() {
	local turns=$(($1 < 10000 ? 10000 : $1)) traced

	traced=$("${@:2}" -o "$work/trace" -c "$work/load keys 2 $turns $1" -e "${settings-}
		tracepoint:syscalls:sys_enter_close /args->fd >= 1000/ { @[args->fd] = count(); }
		END { clear(@); }" 2>"$work/err")
	[[ ! -s $work/err ]] || fail "$(<"$work/err")"
	echo $((traced - $(load keys 2 10000 "$1")))
}

many_keys() {
	local few many theirs

	few=$(in_map 10 ktrace run)
	many=$(settings='config = { max_map_keys = 1000000 }' in_map 1000000 ktrace run)
	theirs=$(BPFTRACE_MAP_KEYS_MAX=1000000 in_map 1000000 bpftrace)
	row "Count by key, among a million" "$many" "among ten" "$few" $growth
	row "Count by key, among a million" "$many" bpftrace "$theirs"
}

declare -a untraced
many_probes
many_threads probe ktrace probe -o "$work/trace" syscall:sched_yield --
many_threads strace ktrace strace -f -o "$work/trace" -e trace=sched_yield
many_keys
