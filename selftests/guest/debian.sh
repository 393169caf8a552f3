#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Debian's bpftrace scripts run unchanged. lang/beside-bpftrace asks bpftrace for the same truths.
. selftests/lang/debian.sh

test_output_on_a_known_workload() {
	local script wrong=0

	start_scripts ktrace "${!truths[@]}"
	run_workload
	await_timers ktrace "${!truths[@]}"
	stop_scripts
	for script in "${!truths[@]}"; do
		is_true ktrace "$script" && continue
		echo "$script gives '$(digest ktrace "$script")', not '${truths[$script]}'"
		wrong=1
	done
	((!wrong && ${#truths[@]} >= 20))
}

# mdflush.bt needs the module for RAID, and without it bpftrace refuses it too.
test_all_others_start() {
	local path script count=${#truths[@]}

	for path in /usr/sbin/*.bt; do
		script=$(basename "$path" .bt)
		[[ -v truths[$script] || $script == mdflush ]] && continue
		# Later kernels have renamed its only function.
		[[ $script == swapin ]] && ! grep -qw swap_readpage /proc/kallsyms && count=$((count + 1)) &&
			continue
		if [[ $script == loads ]]; then
			expect_status 1 ktrace run "$path" -c true
			expect_in "$work/err" "the kernel has no symbol 'avenrun'"
			count=$((count + 1))
			continue
		fi
		# Its only field has been renamed too, and the error must name it.
		if [[ $script == runqlen && $(uname -r) == 7.* ]]; then
			expect_status 1 ktrace run "$path" -c true
			expect_in "$work/err" "struct cfs_rq has no field 'nr_running'"
			count=$((count + 1))
			continue
		fi
		expect_status 0 ktrace run "$path" -c true
		expect_in "$work/out" '^Attaching [0-9]+ probes'
		# Its functions are inlined or notrace, and no event must not look like no I/O.
		[[ $script != biolatency ]] || expect_in "$work/err" 'skipping kprobe:.*blk_account_io_start'
		count=$((count + 1))
	done
	expect_equal 37 "$count"
}

run_tests "$@"
