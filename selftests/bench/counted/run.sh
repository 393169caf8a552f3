#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# What a script adds to a call, in instructions, beside bpftrace's cheapest probes.
. selftests/bench/lib.sh

function=__task_pid_nr_ns
rounds=5 turns=2000
calls=$((rounds * turns))
cp selftests/bench/long-script.bt "$work"

# in_task LOOP FILTER TRACER...: the run counts only if the jq FILTER finds all calls in the maps.
in_task() {
	local loop=$1 filter=$2 traced

	shift 2
	traced=$("$@" -f json -o "$work/trace" -c "$work/load $loop $rounds $turns" 2>"$work/err")
	(($(jq -s "map(.data) | add | $filter" "$work/trace") >= calls)) || fail "$1 missed calls"
	echo $((traced - $(load "$loop" "$rounds" "$turns")))
}

# compare WORK MUST GOAL LOOP FILTER SCRIPT...
compare() {
	local name=$1 must=$2 goal=$3 loop=$4 filter=$5 mine theirs

	shift 5
	mine=$(in_task "$loop" "$filter" ktrace run "$@")
	theirs=$(in_task "$loop" "$filter" bpftrace "$@")
	row "$name" "$mine" bpftrace "$theirs" "$must" "$goal"
}

# The difference between two lengths of run leaves start-up out.
per_event() {
	local count cost=()

	for count in 20000 120000; do
		cost+=("$(cpu_nanoseconds "$@" -c "$work/load getppid 1 $count" 2>"$work/err")")
		(($(grep -c '^load ' "$work/trace") >= count)) || fail "$1 lost events"
	done
	echo $(((cost[1] - cost[0]) / 100000 - $(load getppid "$rounds" "$turns")))
}

start_and_stop() {
	local script='kprobe:vfs_read { @[comm] = count(); }'

	"$@" -e "$script" -c /bin/true >/dev/null 2>&1
	echo $(($(cpu_nanoseconds /usr/bin/time -f %M -o "$work/peak" "$@" -e "$script" -c /bin/true \
		2>/dev/null) / 1000000))
}

compare "\`@[comm] = count()\`" 0.30 0.20 getppid '."@".load' \
	-e "kfunc:$function { @[comm] = count(); }"
compare "Latency histogram by \`@start[tid]\`" 0.42 0.30 getppid '[."@ns"[].count] | add' -e "
	kfunc:$function { @start[tid] = nsecs; }
	kretfunc:$function /@start[tid]/ { @ns = hist(nsecs - @start[tid]); delete(@start[tid]); }"
compare "long-script.bt, two hits" 0.8 0.5 files '[."@calls"[]] | add / 2 | floor' \
	"$work/long-script.bt"

script="kfunc:$function { printf(\"%s %d\\n\", comm, pid); }"
mine=$(per_event ktrace run -o "$work/trace" -e "$script")
theirs=$(BPFTRACE_PERF_RB_PAGES=4096 per_event bpftrace -B full -o "$work/trace" -e "$script")
row "\`printf\` for each event, tracer included" "$mine" bpftrace "$theirs" 0.15 0.10

theirs=$(start_and_stop bpftrace)
mine=$(start_and_stop ktrace run)
row "Start and stop a one-liner, millions" "$mine" bpftrace "$theirs" 0.10 0.05
row "The same, MiB" $(($(<"$work/peak") / 1024)) - - 15
