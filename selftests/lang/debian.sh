# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016 # the dollars are awk's
# The scripts of Debian's bpftrace package, on a workload whose truth is known.
. selftests/guest.sh

declare -A digests truths

# known SCRIPT AWK TRUTH: the program picks what is about the workload, less times and pids.
known() {
	digests[$1]=$2
	truths[$1]=$3
}

known bashreadline '/known/ { print $3, $4 }' ': known'
known bitesize '/^@/ { map = $1 } map == "@[workload]:" && /^\[/ { print $1, $2, $3 }' '[8K, 16K) 5'
known capable '$4 == "workload" && $6 == "CAP_SETUID" { print $2, $5, $6 }' \
	$'0 7 CAP_SETUID\n11 7 CAP_SETUID'
known cpuwalk '/^\[[01], [12]\) +[1-9]/ { seen = 1 } END { print seen }' 1
known dcsnoop '$3 == "workload" && $5 == "known-missing" && $4 == "R" { print $4, $5 }' \
	$'R known-missing\nR known-missing'
known execsnoop '/ known / { $1 = $2 = ""; print }' '  /bin/true known two words'
known gethostlatency '$3 == "workload" { print $5 }' 127.0.0.7
known killsnoop '$3 == "workload" { print $4, $5 == $2 ? "self" : $5, $6 }' \
	$'18 self 0\n15 4000000 -3'
# bpftrace too needs the kernel to list its variables.
! grep -qw avenrun /proc/kallsyms ||
	known loads '/^[0-9:]+ load averages:( [0-9]+\.[0-9][0-9][0-9])+$/ { seen = NF } END { print seen }' 6
known naptime '$5 == "workload" { print $6 }' 0.012
known opensnoop '$2 == "workload" && /known/ { print ($3 < 0), $4, $5 }' \
	$'0 0 known-file\n1 2 known-missing'
known pidpersec '/PIDs.sec: @: / { forks += $NF } END { print (forks >= 3) }' 1
known runqlat '/^\[/ { waits += $3 } END { print (waits >= 3) }' 1
known setuids '$3 == "workload" { $1 = $2 = ""; print }' \
	$'  workload 0 setresuid ruid=11 euid=12 suid=13 (0)\n  workload 11 setuid uid=0 (-1)'
# The function ends in a jump through a pointer, and it is only then that it does its work.
known sslsnoop '$3 == "python3" { print ($4 > 100), $5, $6 }' '1 -1 SSL_do_handshake'
known statsnoop '$2 == "workload" && /known/ { print $3, $4 }' $'2 known-missing\n0 known-file'
known syncsnoop '$3 == "workload" { print $4 }' \
	$'tracepoint:syscalls:sys_enter_fsync\ntracepoint:syscalls:sys_enter_fdatasync'
known syscount '/^@syscall/ && $2 >= 20000 && $2 < 20100 || /^@process.workload/ && $2 > 20000 { n++ }
	END { print n }' 2
known tcpaccept '$3 == "workload" { print $4, $5, $6, $7, $8 }' '127.0.0.3 7002 127.0.0.2 7001 0/17'
known tcpconnect '$3 == "workload" { print $4, $5, $6, $7 }' '127.0.0.3 7002 127.0.0.2 7001'
known tcplife '$4 == 7002 { print $2, $3, $4, $5, $6, $7, $8 }' \
	'workload 127.0.0.3 7002 127.0.0.2 7001 0 4'
known tcpsynbl '/^@backlog.17/ { getline; print $1, $2 }' '[0] 1'
known threadsnoop '$3 == "workload" { print $4 }' known_thread
known undump '$2 == "workload" { print $4, $5 }' '6 known\x01'
known vfscount '/vfs_symlink/' '@[vfs_symlink]: 7'
known vfsstat '/vfs_create/ { files += $2 } END { print files }' 3

# digest TRACER SCRIPT
digest() {
	awk "${digests[$2]}" "$work/$1.$2"
}

is_true() {
	[[ $(digest "$1" "$2") == "${truths[$2]}" ]]
}

is_tracing() {
	local lines

	kill -0 "$1" || fail "$2 ended: $(<"$2.err")"
	mapfile -n 2 lines <"$2"
	((${#lines[@]} > 1))
}

# start_scripts TRACER SCRIPT...: each writes to $work/TRACER.SCRIPT.
start_scripts() {
	local name=$1 command=("$1") script

	shift
	[[ $name == bpftrace ]] || command+=(run)
	trap 'kill -9 ${tracers[*]} 2>/dev/null || true' EXIT
	for script; do
		: >"$work/$name.$script"
		"${command[@]}" "/usr/sbin/$script.bt" >"$work/$name.$script" 2>"$work/$name.$script.err" &
		tracers+=($!)
		eventually is_tracing $! "$work/$name.$script"
	done
}

stop_scripts() {
	local tracer

	kill -TERM "${tracers[@]}"
	for tracer in "${tracers[@]}"; do
		wait "$tracer"
	done
	tracers=()
}

add_disk() {
	[[ -e /dev/loop-control ]] || modprobe -d "${KTRACE_KERNEL:-/}" loop
	truncate -s 1M "$work/disk"
	disk=$(losetup --find --show "$work/disk")
}

run_workload() {
	local disk

	add_disk
	mkdir "$work/files"
	cp build/selftests/lang/workload "$work"
	(cd "$work/files" && ../workload "$disk")
	rm -r "$work/files"
	losetup --detach "$disk"
	python3 -ISc 'import ssl
try: ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).wrap_bio(ssl.MemoryBIO(), ssl.MemoryBIO(), False, "a").do_handshake()
except ssl.SSLWantReadError: pass'
	HISTFILE=/dev/null bash --norc -i <<<': known' &>/dev/null
}

# await_timers TRACER SCRIPT...: those that print each second have then seen the workload.
await_timers() {
	local name=$1 script

	shift
	for script; do
		case $script in
		cpuwalk) timeout 0.3 sh -c 'while :; do :; done' || true ;;
		loads | pidpersec | vfsstat) eventually is_true "$name" "$script" ;;
		esac
	done
}
