#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# One job through each interface: print every openat() of the system. Instructions, reader included.
. selftests/bench/lib.sh
shopt -s inherit_errexit

cp build/examples/{bare,library}_reader "$work"
turns=50000
untraced=$(load files 1 $turns)

# added READY READER...: the loop is long, so the reader runs within it, on the one CPU.
added() {
	local reader traced

	"${@:2}" >"$work/trace" 2>&1 &
	reader=$!
	until grep -q "$1" "$work/trace"; do
		sleep 0.2
	done
	traced=$(load files 1 $turns)
	sleep 2
	[[ $2 == *_reader ]] || kill -TERM $reader
	wait $reader
	(($(grep -c openat "$work/trace") >= turns)) || fail "$2: calls are missing"
	echo $((traced - untraced))
}

script='tracepoint:syscalls:sys_enter_openat { @flags[tid] = args->flags; }
	tracepoint:syscalls:sys_exit_openat { printf("%d: openat(flags=%x) = %d\n", pid, @flags[tid], args->ret); }
	BEGIN { printf("tracing\n"); }'
theirs=$(BPFTRACE_PERF_RB_PAGES=4096 added tracing bpftrace -e "$script")
for reader in 'bare_reader 3' 'library_reader 3' 'ktrace probe syscall:openat'; do
	# shellcheck disable=SC2086
	ours=$(added tracing $reader)
	row "Print each openat: \`${reader% *}\`" "$ours" bpftrace "$theirs"
done
ours=$(added tracing ktrace run -e "$script")
row "Print each openat: \`ktrace run\`" "$ours" bpftrace "$theirs"

# Only the entry of another call is probed.
script='tracepoint:syscalls:sys_enter_chdir { @ = count(); }'
untraced=$(load getppid 5 2000)
ours=$(ktrace run -o /dev/null -e "$script" -c "$work/load getppid 5 2000")
theirs=$(bpftrace -o /dev/null -e "$script" -c "$work/load getppid 5 2000")
row "A syscall beside the one whose entry is probed" $((ours - untraced)) bpftrace $((theirs - untraced)) 0
