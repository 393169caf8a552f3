#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Each syscall's own function sees the calls that the tracepoints see, in both ABIs.
. selftests/guest.sh

# watch NAME PROBE...
watch() {
	ktrace probe --json --count -o "$work/$1.json" -p "$workload" "${@:2}" 2>"$work/$1.err" &
	tracers+=($!)
	eventually grep -q 'Ctrl-C ends it' "$work/$1.err"
}

hits_in() {
	jq -r '"\(.probe) \(.hits)"' "$@" | sort
}

test_functions_count_as_the_tracepoints_do() {
	local probes first

	mapfile -t probes < <(ktrace list 'syscall:*' | sed 's/$/:entry/')
	cp build/selftests/every-syscall{,32} "$work"
	chmod go+rx "$work"
	mkfifo "$work/go"
	sh -c "read -r line <$work/go; $work/every-syscall && $work/every-syscall32" &
	workload=$!
	trap 'kill -9 $workload ${tracers[*]} 2>/dev/null || true' EXIT
	eventually grep -q '^State:.S' "/proc/$workload/status"
	watch all "${probes[@]}"
	for ((first = 0; first < ${#probes[@]}; first += 32)); do
		watch "some$first" "${probes[@]:first:32}"
	done
	(($(grep -c _sys_ /sys/kernel/tracing/enabled_functions) > 300))

	echo >"$work/go"
	wait "$workload"
	wait "${tracers[@]}"
	(($(hits_in "$work/all.json" | grep -vc ' 0$') > 400))
	diff <(hits_in "$work/all.json") <(hits_in "$work"/some*.json)
}

run_tests "$@"
