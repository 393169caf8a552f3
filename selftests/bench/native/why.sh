#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# `ktrace why` on Debian's vmlinux, with the file in the page cache.
. selftests/bench/lib.sh

vmlinux=$(tools/vm/fetch-kernel 6.1-dbg)/vmlinux
export XDG_CACHE_HOME=$work/cache
cksum "$vmlinux" >/dev/null

ask() {
	/usr/bin/time -q -f %M -o "$work/kibibytes" ktrace why --vmlinux "$vmlinux" "$1" || (($? == 1))
}

median_milliseconds() {
	for _ in 1 2 3 4 5; do
		milliseconds "$@"
	done | sort -n | sed -n 3p
}

first=$(milliseconds ask drop_sysctl_table)
row "\`why\`, first query, ms" "$first" - "" 3000
row "\`why\`, first query, MiB" $(($(<"$work/kibibytes") / 1024)) - "" 400

for function in drop_sysctl_table do_sys_open; do
	mine=$(median_milliseconds ask $function)
	theirs=$(median_milliseconds perf probe -k "$vmlinux" -D $function)
	row "\`why $function\`, indexed, ms" "$mine" - "" 100
	row "\`why $function\`, indexed, ms" "$mine" "perf probe -D" "$theirs" 0.1
done
row "\`why kzalloc\`, inlined in thousands of places, ms" "$(milliseconds ask kzalloc)" - "" 100
row "\`why kzalloc\`, asked again, ms" "$(median_milliseconds ask kzalloc)" - "" 100
