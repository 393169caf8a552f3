#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# How much memory grows between the first tenth of a long `ktrace strace -f` and its end.
. selftests/bench/lib.sh

# In KiB: all that processes and the kernel cannot give back. Dead tasks are freed a little late.
cat >"$work/used" <<'END'
#!/bin/sh
sleep 2
awk '/^(AnonPages|SUnreclaim|VmallocUsed|Percpu|KernelStack):/ { sum += $2 } END { print sum }' /proc/meminfo
END
chmod +x "$work/used"

# growth NAME WORK TURNS
growth() {
	local sizes

	mapfile -t sizes < <(ktrace strace -f -o /dev/null 2>"$work/err" sh -ec "
		load $2 1 $(($3 / 10)) >/dev/null; used; load $2 9 $(($3 / 10)) >/dev/null; used")
	[[ ${#sizes[@]} == 2 && ! -s $work/err ]] || fail "$1: $(<"$work/err")"
	row "$1" $((sizes[1] - sizes[0])) - - 1024
}

growth "strace: KiB of growth over ten million calls" getppid 10000000
growth "strace: KiB of growth over 100,000 processes" processes 100000
